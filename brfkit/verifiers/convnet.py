"""A small convolutional network on HOG planes, trained from nothing."""

from collections.abc import Sequence

import attrs

from brfkit.plugin import Block, Network, Patch, Verifier, VerifierTask, feature_named, option

_SMALL_BLOCKS = Block(32, 3, 2, 1), Block(32, 3, 1, 1), Block(64, 3, 2, 1), Block(128), Block(128)
_LARGE_BLOCKS = Block(32, 3, 2, 1), Block(32, 3, 2, 1), Block(64, 3, 1, 1), *_SMALL_BLOCKS[2:]

_LARGE_OBJECTS = 44
"""Objects under this many pixels across have little more to show to a larger patch."""
_GOOD_ENOUGH = 0.96
_LARGE_MARGIN = 0.01
"""The two networks together are kept unless validation finds them this much worse than one."""


@attrs.frozen
class Convnet(Verifier):
    """Small networks on HOG planes, which look at each candidate twice.

    The first look is at 32 pixels. So is the second, unless objects are large and hard, when a
    second network looks at 64.
    """

    name = "convnet"

    examples: int = option(300_000, "About how many patches a network learns from.", 1000, 10**8)

    def fit(self, task: VerifierTask) -> Sequence[Network]:
        hog = feature_named("hog")
        rough = task.train(Patch(32, 1.6, task.channels, 2, hog), _SMALL_BLOCKS, self._share(0.15))
        small = task.tune(rough, self._share(0.4), after=[rough], strength=0.75)
        if task.object_size < _LARGE_OBJECTS:
            return small, small
        if (alone := task.average_precision([small, small])) >= _GOOD_ENOUGH:
            return small, small
        patch = Patch(64, 1.5, task.channels, 2, hog)
        large = task.train(patch, _LARGE_BLOCKS, self._share(0.25), after=[small])
        together = task.average_precision([small, large])
        return small, large if together > alone - _LARGE_MARGIN else small

    def refit(self, task: VerifierTask, networks: Sequence[Network]) -> Sequence[Network]:
        first, second = networks
        if first is second:
            first = task.tune(first, self._share(0.45), after=[first], strength=0.5)
            return first, first
        first = task.tune(first, self._share(0.1), after=[first])
        return first, task.tune(second, self._share(0.25), after=[first], strength=0.5)

    def _share(self, share: float) -> int:
        return round(share * self.examples)
