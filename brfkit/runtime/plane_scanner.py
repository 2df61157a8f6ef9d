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
        self.packed = pack_cascades([cascade], plain_bytes)

    def __call__(
        self, planes: Array, gains: Array | None, rows: range, columns: range
    ) -> tuple[Array, int]:
        """Run the windows whose top left cells are `rows` x `columns`; all must fit the planes.

        planes: (planes, H, W). gains: float32 (H, W) or None.
        Returns float64 (survivors, 3) holding row, column and raw score, in reading order, and the
        number of table look-ups that live windows needed.
        """
        packed, (_, height, width) = self.packed, planes.shape
        room = height * width + BYTE_LANES
        sweep = Sweep(
            np.append(planes, np.zeros(BYTE_LANES, planes.dtype)),
            gains is not None,
            np.append(np.float32(0) if gains is None else gains, np.zeros(BYTE_LANES, np.float32)),
            np.empty(room, np.uint8),
            np.empty(packed.probes[0].size, np.int32),
            np.empty(room, np.int32),
            np.empty(room, packed.floors.dtype),
        )
        locate_terms(packed.probes, 0, height, width, sweep.offsets)
        mark_windows(sweep.wanted, width, rows.start, rows.stop, columns.start, columns.stop)
        start, end = rows.start * width + columns.start, (rows.stop - 1) * width + columns.stop
        _, found, lookups = scan(sweep, start, end, 0, len(packed.floors), *packed)
        places = np.divmod(sweep.places[:found], width)
        return np.column_stack([*places, sweep.raw_scores[:found]]).astype(float), lookups
