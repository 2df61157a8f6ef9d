"""A small convolutional network on HOG planes, trained from nothing."""

from collections.abc import Sequence

import attrs

from brfkit.plugin import Block, Network, Patch, Verifier, VerifierTask, feature_named, option

_SMALL_BLOCKS = Block(32, 3, 2, 1), Block(32, 3, 1, 1), Block(64, 3, 2, 1), Block(128), Block(128)
_LARGE_BLOCKS = Block(32, 3, 2, 1), Block(32, 3, 2, 1), Block(64, 3, 1, 1), *_SMALL_BLOCKS[2:]


@attrs.frozen
class Convnet(Verifier):
    """A small network on HOG planes, which looks at each candidate twice, at 32 pixels.

    Where objects are large, a second network then takes a third look, at 64 pixels. Where
    they are small, its time goes to the first network instead.
    """

    name = "convnet"

    examples: int = option(
        300_000,
        "About how many patches a network learns from; twice that if it is alone.",
        1000,
        10**8,
    )
    large_from: int = option(
        44, "Objects of this many pixels get the third look. Smaller ones gain little.", 0, 10**6
    )

    def fit(self, task: VerifierTask) -> Sequence[Network]:
        hog, is_large = feature_named("hog"), task.object_size >= self.large_from
        # A short first training tells which candidates are hard enough to learn from.
        rough = task.train(Patch(32, 1.6, task.channels, 2, hog), _SMALL_BLOCKS, self._share(0.15))
        small = task.tune(rough, self._share(0.35 if is_large else 1.05), [rough], strength=0.75)
        if not is_large:
            return small, small
        patch = Patch(64, 1.5, task.channels, 2, hog)
        return small, small, task.train(patch, _LARGE_BLOCKS, self._share(0.35), after=[small])

    def refit(self, task: VerifierTask, networks: Sequence[Network]) -> Sequence[Network]:
        small, _, *large = networks
        small = task.tune(small, self._share(0.25 if large else 0.85), [small], strength=0.4)
        large = [task.tune(own, self._share(0.25), [small], strength=0.4) for own in large]
        return small, small, *large

    def _share(self, share: float) -> int:
        return round(share * self.examples)
