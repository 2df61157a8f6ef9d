"""What a verifier is given to learn from, and the steps that it is made of."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice
from typing import Literal

import attrs
import numpy as np

from brfkit.model.layers import Convolution, Layer
from brfkit.model.patch import Patch
from brfkit.model.verification import ANGLE_OUTPUTS, EDGE_OUTPUTS, Network
from brfkit.support.arrays import Array, Bytes, Rng
from brfkit.support.boxes import areas
from brfkit.support.crew import Crew
from brfkit.training.networks.descent import BATCH, descend
from brfkit.training.networks.float_network import Block, FloatNetwork
from brfkit.training.networks.quantising import dequantised, quantised
from brfkit.training.verifying.batches import Supply
from brfkit.training.verifying.crops import CropSource
from brfkit.training.verifying.inputs import InputCutter
from brfkit.training.verifying.loss import loss_gradients
from brfkit.training.verifying.proposer import Proposer
from brfkit.training.verifying.truths import IGNORE_REGION
from brfkit.training.workers import Workers

_RATE = 0.045
"""The peak learning rate. Half and twice this both do worse on held-out patches."""
_PRIOR_LOGIT = -2.0
"""Most patches are not of a given class. Starting there saves the first steps from learning
that."""
_TYPICAL_BATCHES = 8
"""The integer layers get ranges that suit this many batches."""


@attrs.frozen(eq=False)
class VerifierTask:
    """One data set, with a cascade that proposes candidates in it.

    rng: the source of all randomness. progress: for anything slow that the verifier does itself.
    """

    _proposer: Proposer
    _source: CropSource
    _shown_images: Array
    rng: Rng
    progress: Workers

    @property
    def channels(self) -> Literal[1, 3]:
        """What a patch can have: 3 if the images are in colour, and otherwise 1."""
        return self._proposer.channels

    @property
    def outputs(self) -> int:
        """How many a network must have."""
        return len(self._proposer.labels) + EDGE_OUTPUTS + ANGLE_OUTPUTS[self._proposer.orientation]

    @property
    def object_size(self) -> float:
        """The median root of an object's area, in pixels."""
        truths = self._source.truths
        return float(np.sqrt(np.median(areas(truths.boxes[truths.labels != IGNORE_REGION]))))

    def inputs(self, patch: Patch, count: int, frozen: Sequence[Layer] = ()) -> Bytes:
        """(count, side, side, channels): what these layers make of some typical patches."""
        cutter = InputCutter(patch, tuple(frozen))
        with self._supply(cutter, ()) as supply:
            examples = supply.examples(count, self.progress)
        return examples.inputs[..., : cutter.channels]

    def train(
        self,
        patch: Patch,
        blocks: Sequence[Block],
        shown: int,
        after: Sequence[Network] = (),
        frozen: Sequence[Layer] = (),
        distinct: int | None = None,
    ) -> Network:
        """A network of the `frozen` layers, these blocks and a last dense layer.

        shown: how many examples it sees. distinct: how many of those are different; by default all.
        after: the looks that come before it. It learns most from the candidates that they pass on.
        """
        cutter = InputCutter(patch, tuple(frozen))

        def untrained(inputs: Bytes) -> FloatNetwork:
            network = FloatNetwork.random(inputs, cutter.channels, blocks, self.outputs, self.rng)
            network.layers[-1].bias[0, : len(self._proposer.labels)] = _PRIOR_LOGIT
            return network

        trained = self._descend(untrained, cutter, after, shown, distinct, _RATE)
        return Network(patch, [*frozen, *trained])

    def tune(
        self,
        network: Network,
        shown: int,
        after: Sequence[Network] = (),
        distinct: int | None = None,
        strength: float = 0.2,
    ) -> Network:
        """The network after a little more training of its last, plain convolutions.

        strength: the learning rate, as a share of that of `train`. The rest is as for `train`.
        """
        kept = max(
            (depth + 1 for depth, layer in enumerate(network.layers) if not _is_plain(layer)),
            default=0,
        )
        frozen = network.layers[:kept]
        cutter = InputCutter(network.patch, frozen)
        plain = [layer for layer in network.layers[kept:] if isinstance(layer, Convolution)]
        start = partial(dequantised, plain)
        tuned = self._descend(start, cutter, after, shown, distinct, strength * _RATE)
        return Network(network.patch, [*frozen, *tuned])

    def average_precision(self, networks: Sequence[Network]) -> float:
        """Of the detector whose verifier takes these looks, on held-out images."""
        return self._proposer.validate(networks).average_precision

    def _descend(
        self,
        start: Callable[[Bytes], FloatNetwork],
        cutter: InputCutter,
        after: Sequence[Network],
        shown: int,
        distinct: int | None,
        rate: float,
    ) -> list[Convolution]:
        """start: makes the network to train, from a batch of inputs."""
        steps, loss = math.ceil(shown / BATCH), partial(loss_gradients, len(self._proposer.labels))
        with self._supply(cutter, after) as supply:
            if distinct is None:
                batches = supply.new_batches(steps + _TYPICAL_BATCHES)
            else:
                batches = supply.repeating_batches(distinct, self.progress)
            first = next(batches)
            network, batches = start(first.inputs), chain([first], batches)
            descend(network, batches, steps, loss, rate, supply.crew, self.progress)
            typical = list(islice(batches, _TYPICAL_BATCHES))
        inputs, codes, _ = map(np.concatenate, zip(*typical, strict=True))
        return quantised(network, inputs, codes)

    @contextmanager
    def _supply(self, cutter: InputCutter, after: Sequence[Network]) -> Iterator[Supply]:
        proposer, images = self._proposer, self._shown_images
        candidates = proposer.candidates(after, images)
        with Crew(self.progress.available) as crew:
            yield Supply(proposer, self._source, images, candidates, cutter, self.rng, crew)


def _is_plain(layer: Layer) -> bool:
    return isinstance(layer, Convolution) and layer.source < 0 and layer.addend < 0
