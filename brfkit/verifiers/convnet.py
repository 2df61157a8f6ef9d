"""A small convolutional network on HOG planes, trained from nothing."""

from collections.abc import Sequence

import attrs

from brfkit.plugin import Block, Network, Patch, Verifier, VerifierTask, feature_named, option

_SMALL_BLOCKS = Block(32, 3, 2, 1), Block(32, 3, 1, 1), Block(64, 3, 2, 1), Block(128), Block(128)
_LARGE_BLOCKS = Block(32, 3, 2, 1), Block(32, 3, 2, 1), Block(64, 3, 1, 1), *_SMALL_BLOCKS[2:]

_LARGE_OBJECTS = 44
"""Objects under this many pixels across have little more to show to a larger patch."""
_GOOD_ENOUGH = 0.96
_LARGE_MARGIN = 0.02
"""The two networks together are kept unless validation finds them this much worse than one."""


@attrs.frozen
class Convnet(Verifier):
    """A small network on HOG planes, which looks at each candidate twice, at 32 pixels.

    Where objects are large and hard, a second network then takes a third look, at 64 pixels.
    """

    name = "convnet"

    examples: int = option(300_000, "About how many patches a network learns from.", 1000, 10**8)

    def fit(self, task: VerifierTask) -> Sequence[Network]:
        hog = feature_named("hog")
        rough = task.train(Patch(32, 1.6, task.channels, 2, hog), _SMALL_BLOCKS, self._share(0.15))
        looks = (task.tune(rough, self._share(0.4), after=[rough], strength=0.75),) * 2
        if (
            task.object_size < _LARGE_OBJECTS
            or (alone := task.average_precision(looks)) >= _GOOD_ENOUGH
        ):
            return looks
        patch = Patch(64, 1.5, task.channels, 2, hog)
        both = *looks, task.train(patch, _LARGE_BLOCKS, self._share(0.22), after=looks[:1])
        return both if task.average_precision(both) > alone - _LARGE_MARGIN else looks

    def refit(self, task: VerifierTask, networks: Sequence[Network]) -> Sequence[Network]:
        small, _, *large = networks
        small = task.tune(small, self._share(0.25 if large else 0.45), [small], strength=0.4)
        return (
            small,
            small,
            *(task.tune(own, self._share(0.2), [small], strength=0.4) for own in large),
        )

    def _share(self, share: float) -> int:
        return round(share * self.examples)
