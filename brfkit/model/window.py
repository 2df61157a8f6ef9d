"""The geometry of a sliding window."""

from typing import Literal

import attrs

from brfkit.parts.options import option

MAX_CELLS = 256
"""The longest side of a window, in cells."""


@attrs.frozen
class Window:
    """A grid of cells that moves one cell at a time, and the object's box centred on it.

    Lengths are pixels of a pyramid level. The box is smaller than the grid where the window
    takes in context, and larger where it has to stay inside tight crops.
    """

    rows: int = option(low=1, high=MAX_CELLS)
    columns: int = option(low=1, high=MAX_CELLS)
    cell: int = option(low=1, high=8)
    channels: Literal[1, 3] = option()
    box_height: float = option(low=2, high=8 * MAX_CELLS)
    box_width: float = option(low=2, high=8 * MAX_CELLS)
    overhang: int = option(0, "Cells by which the grid may stick out of the image.", 0, MAX_CELLS)

    @property
    def height(self) -> int:
        return self.rows * self.cell

    @property
    def width(self) -> int:
        return self.columns * self.cell

    @property
    def box_side(self) -> float:
        """The box's shorter side, which is how object sizes are given."""
        return min(self.box_height, self.box_width)
