"""What a verifier's network sees of a candidate."""

from functools import lru_cache
from typing import Literal

import attrs

from brfkit.errors import ModelError
from brfkit.model.feature import Feature
from brfkit.model.frame import Frame
from brfkit.model.window import Window
from brfkit.parts.options import option


@attrs.frozen
class Patch:
    """The candidate's box with its surroundings, stretched to a square.

    With a feature, the network's input is that feature's planes of the patch. Without one it is
    the pixels: brightness and, with three channels, the two colour differences. Either is halved,
    to fit seven bits.
    """

    size: int = option(32, "The side of the square, in pixels.", 4, 256)
    context: float = option(1.6, "The square covers this many times the box's sides.", 0.25, 8)
    channels: Literal[1, 3] = option(1, "Brightness alone, or with colour.")
    cell: int = option(2, "Pixels in a cell of the feature.", 1, 8)
    feature: Feature | None = None

    def __attrs_post_init__(self) -> None:
        frame = self.frame
        if frame and (not frame.has_plain_bytes or self.size % self.cell):
            raise ModelError("a patch needs whole cells, and a feature of bytes with no gains")

    @property
    def frame(self) -> Frame | None:
        if self.feature is None:
            return None
        return _frame(self.feature, self.size // self.cell, self.cell, self.channels)

    @property
    def margin(self) -> int:
        """Further pixels on each side that the feature needs."""
        return frame.margin if (frame := self.frame) else 0

    @property
    def input_shape(self) -> tuple[int, int]:
        """The side and the channels of the network's input."""
        if frame := self.frame:
            return frame.footprint.rows, frame.footprint.planes
        return self.size, self.channels


@lru_cache(maxsize=64)
def _frame(feature: Feature, cells: int, cell: int, channels: Literal[1, 3]) -> Frame:
    frame = Frame(feature, Window(cells, cells, cell, channels, cells * cell, cells * cell))
    if frame.footprint.rows != frame.footprint.columns:
        raise ModelError("a patch needs a feature whose planes of a square are square")
    return frame
