"""The scanner on its own, for planes that the caller has made."""

import numpy as np

from brfkit.kernels.simd import BYTE_LANES
from brfkit.model.cascade import Cascade
from brfkit.runtime.packed_cascades import pack_cascades
from brfkit.runtime.scan import Sweep, locate_terms, mark_windows, scan
from brfkit.support.arrays import Array


class PlaneScanner:
    """Runs one cascade. `plain_bytes`: whether the planes will be uint8, with no gains."""

    def __init__(self, cascade: Cascade, plain_bytes: bool) -> None:
        packed = pack_cascades([cascade], plain_bytes)
        # A weight of 32 bits goes from memory to every lane in one instruction.
        self.packed = packed._replace(probes=packed.probes.astype(np.int32))

    def __call__(
        self, planes: Array, gains: Array | None, rows: range, columns: range
    ) -> tuple[Array, int]:
        """Run the windows whose top left cells are `rows` x `columns`; all must fit the planes.

        planes: (planes, H, W). gains: float32 (H, W) or None. The scanner reads a register past
        the last window, so they are copied unless they go on that far.
        Returns float64 (survivors, 3) holding row, column and raw score, in reading order, and the
        number of table look-ups that live windows needed.
        """
        packed, (_, height, width) = self.packed, planes.shape
        start, end = rows.start * width + columns.start, (rows.stop - 1) * width + columns.stop
        offsets, room = np.empty(packed.probes[0].size, np.int32), end + BYTE_LANES
        locate_terms(packed.probes, 0, height, width, offsets)
        sweep = Sweep(
            _at_least(planes, room + int(offsets.max())),
            gains is not None,
            np.empty(0, np.float32) if gains is None else _at_least(gains, room),
            np.empty(room, np.uint8),
            offsets,
            np.empty(room, np.int32),
            np.empty(room, packed.floors.dtype),
            np.empty(0, np.int32),
        )
        mark_windows(sweep.wanted, width, rows.start, rows.stop, columns.start, columns.stop)
        _, found, _, lookups = scan(sweep, start, end, 0, len(packed.floors), *packed)
        places = np.divmod(sweep.places[:found], width)
        return np.column_stack([*places, sweep.raw_scores[:found]]).astype(float), lookups


def _at_least(values: Array, length: int) -> Array:
    """Flat, and padded with zeros if it is shorter than this."""
    if values.size >= length and values.flags.carray:
        return values.reshape(-1)
    return np.append(values, np.zeros(max(length - values.size, 0), values.dtype))
