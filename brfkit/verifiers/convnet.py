"""A small convolutional network on HOG planes, trained from nothing."""

from collections.abc import Sequence

import attrs

from brfkit.plugin import Block, Network, Patch, Verifier, VerifierTask, feature_named, option

_FIRST_SHARE, _REFIT_SHARE = 0.2, 0.4


@attrs.frozen
class Convnet(Verifier):
    """Three convolutions and two dense layers, which look at each candidate twice."""

    name = "convnet"

    examples: int = option(300_000, "How many patches it is shown in training.", 1000, 10**8)

    def fit(self, task: VerifierTask) -> Sequence[Network]:
        patch = Patch(32, 1.6, task.channels, 2, feature_named("hog"))
        blocks = Block(32, 3, 2, 1), Block(32, 3, 1, 1), Block(64, 3, 2, 1), Block(128), Block(128)
        rough = task.train(patch, blocks, round(_FIRST_SHARE * self.examples))
        shown = round((1 - _FIRST_SHARE - _REFIT_SHARE) * self.examples)
        network = task.tune(rough, shown, after=[rough], strength=0.75)
        return network, network

    def refit(self, task: VerifierTask, networks: Sequence[Network]) -> Sequence[Network]:
        network = task.tune(
            networks[-1], round(_REFIT_SHARE * self.examples), networks[:1], strength=0.5
        )
        return network, network
