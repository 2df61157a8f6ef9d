"""A verifier's task for few objects, with less training and no held-out images."""

import math
from collections.abc import Sequence
from typing import Any

import attrs

from brfkit.model.patch import Patch
from brfkit.model.verification import Network
from brfkit.training.networks.float_network import Block
from brfkit.training.verifying.task import VerifierTask

_LEAST_SHOWN = 12_000
"""A new network needs this many examples before its scores say which candidates are objects."""


@attrs.frozen(eq=False)
class ShortTask(VerifierTask):
    """effort: a factor on the examples that a verifier asks to be shown. At 0, nothing is tuned."""

    effort: float

    def train(
        self, patch: Patch, blocks: Sequence[Block], shown: int, *more: Any, **named: Any
    ) -> Network:
        shown = max(round(self.effort * shown), min(shown, _LEAST_SHOWN))
        return VerifierTask.train(self, patch, blocks, shown, *more, **named)

    def tune(self, network: Network, shown: int, *more: Any, **named: Any) -> Network:
        shown = round(self.effort * shown)
        return VerifierTask.tune(self, network, shown, *more, **named) if shown else network

    def average_precision(self, networks: Sequence[Network]) -> float:
        """Not a number, since no image is held out to measure it on."""
        return math.nan
