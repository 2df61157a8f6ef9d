"""How much workspace a library asks for, and how it divides what it is given.

The workspace holds the pyramid, the planes of one band, and the candidates. Only their number
cannot be known beforehand, so it is allowed for by the cells that the search covers.
"""

from brfkit.exporters.native.exportable import Exportable
from brfkit.exporters.native.interface import MAX_PIXELS, MAX_SIDE
from brfkit.plugin import BAND_CELLS, Octaves, jitable, octaves_bytes, pipeline

compiled_workspace_needs = pipeline.compiled_workspace_needs
capacity_within, Request = pipeline.capacity_within, pipeline.Request

_LEAST_BAND_CELLS, _LEAST_CANDIDATES = 400, 128
_MOST_SCRATCH, _MOST_CANDIDATES = 2**31, 2**28
"""Kernels count within a band, and among candidates, in 32 bits."""


@jitable
def _least_band_cells(own: Exportable, cells: int) -> int:
    """It grows with the square of the search, so that only small frames have small bands."""
    if own.is_frugal:
        return _LEAST_BAND_CELLS
    return min(max(min(cells, BAND_CELLS * 2) ** 2 >> 17, _LEAST_BAND_CELLS), BAND_CELLS)


@jitable
def _least_capacity(own: Exportable, pixels: int, cells: int) -> int:
    """The candidates to allow for.

    On real images, a cascade that has the last word passes up to one window in 100 cells, and one
    in front of a verifier up to one in 2. An operating system spends nothing on memory that is
    never touched, so only microcontrollers and small frames are held close to that.
    """
    has_verifier = own.model.verifier is not None
    if own.is_frugal:
        allowed = cells // (8 if has_verifier else 128)
    elif has_verifier:
        allowed = 2**16 + cells // 4
    else:
        allowed = min(min(max(pixels, cells), MAX_PIXELS) ** 2 >> 20, 2**14 + cells // 4)
    windows = cells * len(own.model.program.views)
    return min(_LEAST_CANDIDATES + min(allowed, windows), _MOST_CANDIDATES)


@jitable
def _needs(
    own: Exportable, height: int, width: int, band_cells: int, capacity: int
) -> tuple[int, int]:
    model = own.model
    return compiled_workspace_needs(
        model.program,
        model.feature,
        model.has_gains,
        model.verifier,
        model.patch_feature,
        Octaves(own.no_bytes, own.channels, height, width, 0),
        Request(0.0, capacity, band_cells, 1),
    )


@jitable
def plan_memory(own: Exportable, height: int, width: int, given: int) -> tuple[int, int, int]:
    """The least bytes, or 0 if the size is refused; and for `given` bytes, if they are enough, the
    cells of a band and the candidates that fit."""
    if min(height, width) < 1 or max(height, width) > MAX_SIDE or height * width > MAX_PIXELS:
        return 0, 0, 0
    roomy_cells = BAND_CELLS
    scratch, cells = _needs(own, height, width, roomy_cells, 0)
    band_cells, capacity = (
        _least_band_cells(own, cells),
        _least_capacity(own, height * width, cells),
    )
    pixel_bytes = octaves_bytes(own.channels, height, width)
    least = pixel_bytes + _needs(own, height, width, band_cells, capacity)[0]
    if scratch >= _MOST_SCRATCH or least > own.most_bytes:
        return 0, 0, 0

    # Larger bands are faster, since they overlap less. They may take half of what is spare.
    least_scratch = _needs(own, height, width, band_cells, 0)[0]
    while 2 * (scratch - least_scratch) > max(given - least, 0):
        roomy_cells = max(roomy_cells * 3 // 4, band_cells)
        scratch = _needs(own, height, width, roomy_cells, 0)[0]
    return least, roomy_cells, min(capacity_within(given - pixel_bytes, scratch), _MOST_CANDIDATES)
