"""What a verifier is given to learn from, and the steps that it is made of."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, count
from typing import Literal

import attrs
import numpy as np

from brfkit.model.layers import Convolution, Layer
from brfkit.model.patch import Patch
from brfkit.model.verification import ANGLE_OUTPUTS, EDGE_OUTPUTS, Network
from brfkit.support.arrays import Array, Bytes, Rng
from brfkit.support.boxes import areas
from brfkit.support.parallel import Crew
from brfkit.training.networks.descent import BATCH, Examples, descend
from brfkit.training.networks.float_network import Block, FloatNetwork
from brfkit.training.networks.quantising import dequantised, quantised
from brfkit.training.verifying.crops import Candidates, CropSource
from brfkit.training.verifying.inputs import InputCutter, random_distortions
from brfkit.training.verifying.loss import loss_gradients
from brfkit.training.verifying.proposer import Proposer
from brfkit.training.verifying.targets import TARGET
from brfkit.training.verifying.truths import IGNORE_REGION
from brfkit.training.workers import Workers

_CHUNK = 24 * BATCH
"""Examples are cut this many at a time, image by image, and then shuffled."""
_CHUNK_MEGAPIXELS, _CHUNK_IMAGES = 40, 16
"""If the images do not all stay decoded, a chunk is cut from this much of them, or this many."""
_RATE = 0.045
"""The peak learning rate. Half and twice this both do worse on held-out patches."""
_PRIOR_LOGIT = -2.0
"""Most patches are not of a given class. Starting there saves the first steps from learning
that."""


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
        examples = self._cut(cutter, self._proposer.candidates((), self._shown_images), count)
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
        batches = self._batches(
            cutter, self._proposer.candidates(after, self._shown_images), distinct
        )
        first = next(batches)
        network = FloatNetwork.random(first.inputs, cutter.channels, blocks, self.outputs, self.rng)
        network.layers[-1].bias[0, : len(self._proposer.labels)] = _PRIOR_LOGIT
        trained = self._descend(network, cutter, chain([first], batches), shown, _RATE)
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
        batches = self._batches(
            cutter, self._proposer.candidates(after, self._shown_images), distinct
        )
        first = next(batches)
        plain = [layer for layer in network.layers[kept:] if isinstance(layer, Convolution)]
        floats = dequantised(plain, first.inputs)
        tuned = self._descend(floats, cutter, chain([first], batches), shown, strength * _RATE)
        return Network(network.patch, [*frozen, *tuned])

    def average_precision(self, networks: Sequence[Network]) -> float:
        """Of the detector whose verifier takes these looks, on held-out images."""
        return self._proposer.validate(networks).average_precision

    def _descend(
        self,
        network: FloatNetwork,
        cutter: InputCutter,
        batches: Iterator[Examples],
        shown: int,
        rate: float,
    ) -> list[Convolution]:
        loss, workers = partial(loss_gradients, len(self._proposer.labels)), self.progress
        descend(network, batches, math.ceil(shown / BATCH), loss, rate, workers.available, workers)
        typical = [next(batches) for _ in range(8)]
        inputs, codes, _ = map(np.concatenate, zip(*typical, strict=True))
        return quantised(network, inputs, codes)

    def _batches(
        self, cutter: InputCutter, candidates: Candidates, distinct: int | None
    ) -> Iterator[Examples]:
        if distinct is None:
            for _ in count():
                chunk = self._cut(cutter, candidates, _CHUNK)
                yield from (
                    chunk.select(slice(start, start + BATCH)) for start in range(0, _CHUNK, BATCH)
                )
        else:
            kept = self._cut(cutter, candidates, distinct + -distinct % BATCH)
            for _ in count():
                yield from map(
                    kept.select, self.rng.permutation(len(kept.codes)).reshape(-1, BATCH)
                )

    def _cut(self, cutter: InputCutter, candidates: Candidates, total: int) -> Examples:
        inputs, codes = np.empty((total, *cutter.shape), np.uint8), np.empty((total, 2), np.int32)
        starts = range(0, total, _CHUNK)
        chunks = [
            self._cut_chunk(
                cutter, candidates, inputs[start : start + _CHUNK], codes[start : start + _CHUNK]
            )
            for start in (
                self.progress.track(starts, "Cutting patches", len(starts))
                if len(starts) > 1
                else starts
            )
        ]
        return Examples(inputs, codes, np.concatenate(chunks).view(TARGET))

    def _cut_chunk(
        self, cutter: InputCutter, candidates: Candidates, inputs: Bytes, codes: Array
    ) -> Array:
        """Fill the inputs and size codes, and return their targets."""
        images = self._shown_images
        if not self._proposer.keeps_all_images:
            affordable = _CHUNK_MEGAPIXELS * 1e6 / self._source.sizes.prod(axis=1).mean()
            images = self.rng.permutation(images)[: max(int(affordable), _CHUNK_IMAGES)]
        crops, targets = self._source.draw(candidates, images, len(inputs), self.rng)
        distortions = random_distortions(len(crops), cutter.side, self._source.inverted, self.rng)
        by_image = np.argsort(crops["image"], kind="stable")

        def cut(rows: Array, _: int) -> None:
            octaves = self._proposer.pyramid(int(crops["image"][rows[0]])).octaves
            cutter.cut(octaves, crops, distortions, rows, inputs, codes)

        groups = np.split(by_image, np.flatnonzero(np.diff(crops["image"][by_image])) + 1)
        with Crew(self.progress.available) as crew:
            crew.share(cut, groups)
        return targets


def _is_plain(layer: Layer) -> bool:
    return isinstance(layer, Convolution) and layer.source < 0 and layer.addend < 0
