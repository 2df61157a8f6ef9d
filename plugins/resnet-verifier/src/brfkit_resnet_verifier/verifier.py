"""The verifier: the looks of the built-in one, and a pretrained one among them."""

from collections.abc import Sequence

import attrs

from brfkit.plugin import Block, Network, Patch, Verifier, VerifierTask, option, verifier_named
from brfkit_resnet_verifier.trunk import STEM_MARGIN, Trunk
from brfkit_resnet_verifier.weights import read_resnet

_CONTEXT = 1.5
_SMALL_SIZE, _LARGE_SIZE = 64, 128
"""Objects as large as the small patch get the large one, which costs four times as much."""
_HEAD_SIDE = 4
_HEAD_BLOCKS = Block(64, 1), Block(128), Block(128)
_TYPICAL_PATCHES = 96
_SHOWINGS = 4
"""How often the trained layers see each patch. The frozen ones, which cost far more, run once."""
_REFIT_SHARE, _REFIT_STRENGTH = 0.4, 0.4


@attrs.frozen
class ResNet18(Verifier):
    """The looks of `convnet`, and one more through the frozen first stages of a ResNet-18."""

    name = "resnet18"

    weights: str = option("", "A safetensors file or its folder. By default it is downloaded.")
    stages: int = option(3, "How many of the ResNet's stages are used.", 2, 3)
    examples: int = option(50_000, "How many patches go through them in training.", 500, 10**6)
    quick_examples: int = option(450_000, "`examples` for `convnet`.", 1000, 10**8)

    def fit(self, task: VerifierTask) -> Sequence[Network]:
        resnet, quick = read_resnet(self.weights, self.stages), self._convnet().fit(task)
        size = _LARGE_SIZE if task.object_size >= _SMALL_SIZE else _SMALL_SIZE
        patch = Patch(size + STEM_MARGIN, _CONTEXT, task.channels)
        frozen = Trunk(resnet, task.inputs(patch, _TYPICAL_PATCHES)).joined(_HEAD_SIDE)
        count = round((1 - _REFIT_SHARE) * self.examples)
        pretrained = task.train(patch, _HEAD_BLOCKS, _SHOWINGS * count, quick[:1], frozen, count)
        # The last look counts most. Where ImageNet's features help little, it should be another.
        orders = [*quick, pretrained], [*quick[:-1], pretrained, quick[-1]]
        return max(orders, key=task.average_precision)

    def refit(self, task: VerifierTask, networks: Sequence[Network]) -> Sequence[Network]:
        place = [network.patch.feature for network in networks].index(None)
        quick = self._convnet().refit(task, [*networks[:place], *networks[place + 1 :]])
        count = round(_REFIT_SHARE * self.examples)
        tuned = task.tune(networks[place], _SHOWINGS * count, quick[:1], count, _REFIT_STRENGTH)
        return [*quick[:place], tuned, *quick[place:]]

    def _convnet(self) -> Verifier:
        return verifier_named("convnet", examples=self.quick_examples)
