"""How much workspace a library asks for, and how it divides what it is given.

The workspace holds the pyramid, the planes of one band, and the candidates. Only their number
cannot be known beforehand, so it is allowed for by the cells that the search covers.
"""

from brfkit.exporters.native.exportable import Exportable
from brfkit.exporters.native.interface import MAX_PIXELS, MAX_SIDE
from brfkit.plugin import BAND_CELLS, Octaves, jitable, octaves_bytes, pipeline

compiled_workspace_needs = pipeline.compiled_workspace_needs
capacity_within, Request = pipeline.capacity_within, pipeline.Request

_LEAST_BAND_CELLS, _LEAST_CANDIDATES = 500, 128
_MOST_SCRATCH, _MOST_CANDIDATES = 2**31, 2**28
"""Kernels count within a band, and among candidates, in 32 bits."""

_FULL_BANDS_FROM, _FULL_SHARE_FROM = 2**17, 2**20
"""Bands and the room for candidates grow with the square of a search's cells over these, so that a
small frame needs very little. A band's cells, or the candidates, are cells * cells / this."""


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
    square = min(cells, _MOST_CANDIDATES) ** 2
    band_cells = min(max(square // _FULL_BANDS_FROM, _LEAST_BAND_CELLS), own.band_cells)
    capacity = _LEAST_CANDIDATES + min(square // _FULL_SHARE_FROM, cells // own.cells_a_candidate)
    capacity, pixel_bytes = (
        min(capacity, _MOST_CANDIDATES),
        octaves_bytes(own.channels, height, width),
    )
    least = pixel_bytes + _needs(own, height, width, band_cells, capacity)[0]
    if scratch >= _MOST_SCRATCH or least > own.most_bytes:
        return 0, 0, 0

    # Larger bands are faster, since they overlap less. They may take half of what is spare.
    least_scratch = _needs(own, height, width, band_cells, 0)[0]
    while 2 * (scratch - least_scratch) > max(given - least, 0):
        roomy_cells = max(roomy_cells * 3 // 4, band_cells)
        scratch = _needs(own, height, width, roomy_cells, 0)[0]
    return least, roomy_cells, min(capacity_within(given - pixel_bytes, scratch), _MOST_CANDIDATES)
