"""Single boxes, and the numbers and flags that describe them, as label files write them."""

import math
import re
import reprlib
from collections.abc import Sequence
from typing import Any, NamedTuple

from brfkit.errors import DataError

MAX_NUMBER = 1e9
_COMMA_OR_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


class Label(NamedTuple):
    """A box as a file gives it. `place` says where, and `note` is reported as a problem there.

    With no name it is an "object" or, if ignored, an ignore region of every class.
    outline: x, y, x, y... of a polygon around the object, if the file gives one.
    """

    name: str
    corners: tuple[float, float, float, float]
    place: str
    ignored: bool = False
    note: str = ""
    outline: tuple[float, ...] = ()

    @classmethod
    def around(
        cls, name: str, coordinates: Sequence[float], place: str, ignored: bool = False
    ) -> "Label":
        """The upright box around the points x, y, x, y..."""
        if not coordinates or len(coordinates) % 2:
            raise DataError(f"{place}: expected x, y pairs, got {len(coordinates)} numbers.")
        xs, ys = coordinates[::2], coordinates[1::2]
        return cls(name, (min(xs), min(ys), max(xs), max(ys)), place, ignored)

    def rotated(self, degrees: float) -> "Label":
        """The upright box around this one when it is turned about its centre."""
        if degrees % 180 == 0:
            return self
        x1, y1, x2, y2 = self.corners
        cos, sin = abs(math.cos(math.radians(degrees))), abs(math.sin(math.radians(degrees)))
        width, height = abs(x2 - x1), abs(y2 - y1)
        across, down = (width * cos + height * sin) / 2, (width * sin + height * cos) / 2
        x, y = (x1 + x2) / 2, (y1 + y2) / 2
        return self._replace(
            corners=(x - across, y - down, x + across, y + down),
            note=f"the box is rotated by {degrees:g} degrees. The upright box around it is used.",
        )

    def not_an_outline(self, shape: str) -> "Label":
        """For points and lines, which mark an object without giving its extent."""
        return self._replace(ignored=True, note=f"the shape {shape!r} gives no box. It is ignored.")


def number(text: Any, place: str) -> float:
    """A finite number from a label file. A decimal comma is read unless it could be thousands."""
    written = str(text).strip()
    if _COMMA_OR_THOUSANDS.fullmatch(written):
        raise ambiguous_number(written, place)
    try:
        value = math.nan if "_" in written else float(written.replace(",", "."))
    except ValueError:
        value = math.nan
    if not abs(value) < MAX_NUMBER:
        raise DataError(f"{place}: expected a number, got {reprlib.repr(text)}.")
    return value


def class_name(written: Any, place: str) -> str:
    """A class name from a format in which every box has one."""
    if not isinstance(written, str | int) or not str(written).strip():
        raise DataError(f"{place}: the class name is missing. Fill it in.")
    return str(written)


def ambiguous_number(written: str, place: str) -> DataError:
    whole, fraction = written[:-4], written[-3:]
    return DataError(
        f"{place}: {written} could be {whole}{fraction} or {whole}.{fraction}0. Write it so."
    )


def is_true(flag: Any) -> bool:
    return str(flag).strip().lower() in ("1", "1.0", "1,0", "true", "yes", "y")
