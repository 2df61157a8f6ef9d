"""The verifier: a quick look that thins the candidates out, and then the pretrained one."""

from collections.abc import Sequence

import attrs

from brfkit.plugin import Block, Network, Patch, Verifier, VerifierTask, feature_named, option
from brfkit_resnet_verifier.trunk import STEM_MARGIN, Trunk
from brfkit_resnet_verifier.weights import read_resnet

_CONTEXT = 1.6
_QUICK_BLOCKS = Block(32, 3, 2, 1), Block(32, 3, 1, 1), Block(64, 3, 2, 1), Block(128), Block(128)

_SIZE, _HEAD_SIDE = 64, 4
_HEAD_BLOCKS = Block(64, 1), Block(128), Block(128)
_TYPICAL_PATCHES = 96
_SHOWINGS = 4
"""How often the trained layers see each patch. The frozen ones, which cost far more, run once."""
_REFIT_SHARE, _REFIT_STRENGTH = 0.4, 0.4


@attrs.frozen
class ResNet18(Verifier):
    """A small network on HOG planes, and then one on the frozen first stages of a ResNet-18."""

    name = "resnet18"

    weights: str = option("", "A safetensors file or its folder. By default it is downloaded.")
    stages: int = option(3, "How many of the ResNet's stages are used.", 2, 3)
    examples: int = option(50_000, "How many patches go through them in training.", 500, 10**6)
    quick_examples: int = option(300_000, "The most that the small network sees.", 1000, 10**8)

    def fit(self, task: VerifierTask) -> Sequence[Network]:
        resnet = read_resnet(self.weights, self.stages)

        patch = Patch(32, _CONTEXT, task.channels, 2, feature_named("hog"))
        rough = task.train(patch, _QUICK_BLOCKS, self._quick_share(0.15))
        quick = task.tune(rough, self._quick_share(0.4), after=[rough], strength=0.75)

        patch = Patch(_SIZE + STEM_MARGIN, _CONTEXT, task.channels)
        frozen = Trunk(resnet, task.inputs(patch, _TYPICAL_PATCHES)).joined(_HEAD_SIDE)
        count = round((1 - _REFIT_SHARE) * self.examples)
        pretrained = task.train(patch, _HEAD_BLOCKS, _SHOWINGS * count, [quick], frozen, count)

        # Where ImageNet's features help little, the small network is the better final judge.
        return max([quick, pretrained], [quick, pretrained, quick], key=task.average_precision)

    def refit(self, task: VerifierTask, networks: Sequence[Network]) -> Sequence[Network]:
        quick, count = networks[0], round(_REFIT_SHARE * self.examples)
        # A look that only thins the candidates out needs less training than one that judges them.
        shown = self._quick_share(0.45 if networks[-1] is quick else 0.1)
        tuned = {quick: task.tune(quick, shown, [quick], strength=_REFIT_STRENGTH)}
        for slow in networks:
            if slow not in tuned:
                tuned[slow] = task.tune(slow, _SHOWINGS * count, [quick], count, _REFIT_STRENGTH)
        return [tuned[network] for network in networks]

    def _quick_share(self, share: float) -> int:
        return round(share * self.quick_examples)
