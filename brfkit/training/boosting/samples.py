"""Training windows, stored as the plane values that probes read."""

import math
from collections.abc import Iterable, Sequence
from itertools import batched, islice

import attrs
import numpy as np

from brfkit.errors import PluginError
from brfkit.kernels.jit import kernel
from brfkit.model.cascade import MAX_TESTS, Split, WeakLearner
from brfkit.model.frame import Frame
from brfkit.support.arrays import Array, Bytes, Floats, Mask
from brfkit.training.boosting.responses import respond, respond_in_bins, run_tests

_STRIP_PIXELS = 400_000
"""Patches are joined into images of about this size, to share the cost of calling the feature."""

type Patch = tuple[Bytes, int]
"""Pixels of `Frame.patch_shape`, and the fold of their scene."""


@attrs.frozen(eq=False)
class Samples:
    """values: (planes, rows, columns, n), so one value of every sample is contiguous.

    gains: float32 (n,), all 1 for a feature that has none.
    folds: (n,), the `Scene.fold` that each was cut from.
    """

    values: Array
    gains: Array
    folds: Array = attrs.field()

    @folds.default
    def _of_no_fold(self) -> Array:
        return np.full(len(self.gains), -1, np.int8)

    @classmethod
    def from_patches(cls, frame: Frame, patches: Iterable[Patch], limit: int) -> Samples:
        """The samples of up to `limit` patches."""
        channels, height, width = frame.patch_shape
        cell = frame.window.cell
        step = -(-width // cell)
        values = np.empty((*frame.footprint, limit), frame.dtype)
        gains, folds = np.ones(limit, np.float32), np.empty(limit, np.int8)
        batch_size = 64 * max(1, _STRIP_PIXELS // (64 * height * width))
        done = 0
        for batch in batched(islice(patches, limit), batch_size, strict=False):
            # Side by side, patches are one wide image, and the feature is called once.
            strip = np.zeros((channels, height, len(batch), step * cell), np.uint8)
            for index, patch in enumerate(batch):
                strip[:, :, index, :width], folds[done + index] = patch
            image = strip.reshape(channels, height, -1)[
                :, :, : (len(batch) - 1) * step * cell + width
            ]
            image = np.ascontiguousarray(image)
            _deal(frame.planes(image), step, values, done, len(batch))
            if (strip_gains := frame.gains(image)) is not None:
                gains[done : done + len(batch)] = strip_gains[0, ::step][: len(batch)]
            done += len(batch)
        return cls(np.ascontiguousarray(values[..., :done]), gains[:done], folds[:done])

    @classmethod
    def join(cls, parts: Sequence[Samples]) -> Samples:
        if len(parts) == 1:
            return parts[0]
        fields = zip(*(attrs.astuple(part, recurse=False) for part in parts), strict=True)
        return cls(*(np.concatenate(arrays, axis=-1) for arrays in fields))

    def __len__(self) -> int:
        return len(self.gains)

    def select(self, which: Array) -> Samples:
        """The samples picked by a mask or by indices."""
        if (which := np.asarray(which)).dtype == bool and which.all():
            return self
        indices = np.arange(len(self))[which]
        return Samples(*(array.take(indices, -1) for array in attrs.astuple(self, recurse=False)))

    def responses(self, probes: Array) -> Array:
        """float32 (probes, samples): exactly what the scanner computes."""
        return respond(self._lines, self.gains, *self._terms(probes))

    def binned(self, probes: Array, rows: Array) -> tuple[Bytes, Array, Array]:
        """Responses on some samples as uint8 (rows, probes), with each probe's lowest and step."""
        lines, weights = self._terms(probes)
        return respond_in_bins(self._lines, self.gains, lines, weights, rows.astype(np.uint32))

    def codes(self, split: Split) -> Bytes:
        """(n,): each sample's test results, the first in bit 0."""
        lines, weights = self._terms(split.probes)
        if not 1 <= len(lines) <= MAX_TESTS or split.thresholds.shape != (len(lines),):
            raise PluginError(f"A split needs 1 to {MAX_TESTS} probes, and a threshold for each.")
        return run_tests(self._lines, self.gains, lines, weights, split.thresholds.copy())

    def run(self, learners: Iterable[WeakLearner]) -> tuple[Mask, Floats]:
        """Which samples survive these weak learners, and the raw score of each."""
        alive, (earlier_stages, stage_sums) = self.gains > 0, np.zeros((2, len(self)))
        for learner in learners:
            if learner.restart:
                earlier_stages, stage_sums = earlier_stages + stage_sums, np.zeros(len(self))
            stage_sums += learner.table.take(self.codes(learner.split))
            if learner.floor > -math.inf:
                alive &= stage_sums >= learner.floor
        return alive, earlier_stages + stage_sums

    def survive(self, learners: Iterable[WeakLearner]) -> Mask:
        """Which samples these weak learners do not reject."""
        return self.run(learners)[0]

    def totals(self, learners: Iterable[WeakLearner]) -> Floats:
        """Each sample's raw score, which is its sum of look-ups, whether it survives or not."""
        return self.run(learners)[1]

    @property
    def _lines(self) -> Array:
        return self.values.reshape(math.prod(self.values.shape[:3]), len(self))

    def _terms(self, probes: Array) -> tuple[Array, Array]:
        """The line of `_lines` that each term reads, and its weight."""
        footprint = self.values.shape[:3]
        try:
            planes, rows, columns, weights = probes.transpose(2, 0, 1)
            lines = np.ravel_multi_index((planes, rows, columns), footprint)
        except ValueError, TypeError:
            raise PluginError(
                "Probes must be integers (count, terms, 4), with each term's plane, row and column "
                f"inside the window's {footprint}."
            ) from None
        return np.ascontiguousarray(lines), weights.astype(np.int32, order="C")


@kernel
def _deal(planes: Array, step: int, values: Array, first: int, count: int) -> None:
    """Copy `count` windows, `step` columns apart in `planes`, to the samples from `first` on."""
    for plane in range(values.shape[0]):
        for row in range(values.shape[1]):
            for column in range(values.shape[2]):
                source, target = planes[plane, row, column:], values[plane, row, column, first:]
                for sample in range(count):
                    target[np.uint64(sample)] = source[np.uint64(sample * step)]
