"""The verifier: quick looks that thin the candidates out, and then the pretrained one."""

from collections.abc import Sequence

import attrs

import brfkit
from brfkit.plugin import Block, Network, Patch, Pooling, Verifier, VerifierTask, option
from brfkit_resnet_verifier.trunk import STEM_MARGIN, Trunk
from brfkit_resnet_verifier.weights import read_resnet

_SIZE, _CONTEXT = 64, 1.6
_TYPICAL_PATCHES = 128
_HEAD = Block(64, 1), Block(128), Block(128)
_HEAD_SIDE = 4
_SHOWINGS = 6
"""How often the trained layers see each patch. The frozen ones, which cost far more, run once."""
_REFIT_SHARE = 0.4


@attrs.frozen
class ResNet18(Verifier):
    """The `convnet` verifier, and then a look through the frozen first stages of a ResNet-18."""

    name = "resnet18"

    weights: str = option("", "A safetensors file or its folder. By default it is downloaded.")
    stages: int = option(3, "How many of the ResNet's stages are used.", 1, 3)
    examples: int = option(50_000, "How many patches go through them in training.", 500, 10**6)
    convnet_examples: int = option(200_000, "The `examples` of `convnet`.", 1000, 10**8)

    def fit(self, task: VerifierTask) -> Sequence[Network]:
        resnet = read_resnet(self.weights, self.stages)
        quick = self._convnet.fit(task)
        patch = Patch(_SIZE + STEM_MARGIN, _CONTEXT, task.channels)
        trunk = Trunk(resnet, task.inputs(patch, _TYPICAL_PATCHES))
        shrink = trunk.stages[-1].values.shape[1] // _HEAD_SIDE
        frozen = [*trunk.layers, Pooling("mean", shrink, shrink)]
        distinct = round((1 - _REFIT_SHARE) * self.examples)
        return *quick, task.train(patch, _HEAD, _SHOWINGS * distinct, quick, frozen, distinct)

    def refit(self, task: VerifierTask, networks: Sequence[Network]) -> Sequence[Network]:
        *quick, pretrained = networks
        distinct = round(_REFIT_SHARE * self.examples)
        tuned = task.tune(pretrained, _SHOWINGS * distinct, quick, distinct, strength=0.5)
        return *self._convnet.refit(task, quick), tuned

    @property
    def _convnet(self) -> Verifier:
        table = {"name": "convnet", "examples": self.convnet_examples}
        return brfkit.load_spec({"verifier": table}).verifier
