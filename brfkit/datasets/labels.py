"""Single boxes, and the numbers and flags that describe them, as label files write them."""

import math
import re
import reprlib
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from brfkit.errors import DataError
from brfkit.support.arrays import Floats
from brfkit.support.outlines import convex_hull

MAX_NUMBER = 1e9
_COMMA_OR_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_TURNS = (np.arange(24) + 0.5) * np.pi / 12
_AROUND_A_CIRCLE = np.column_stack([np.cos(_TURNS), np.sin(_TURNS)]) / np.cos(_TURNS[0])
"""A polygon whose edges touch the unit circle, four of them at the ends of its axes."""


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
    def from_corner(
        cls, name: str, box: Iterable[float], place: str, ignored: bool = False
    ) -> Label:
        """box: x and y of the top left corner, width, height."""
        x, y, width, height = box
        return cls(name, (x, y, x + width, y + height), place, ignored)

    @classmethod
    def from_centre(
        cls, name: str, box: Iterable[float], place: str, ignored: bool = False
    ) -> Label:
        """box: x and y of the centre, width, height."""
        x, y, width, height = box
        corners = x - width / 2, y - height / 2, x + width / 2, y + height / 2
        return cls(name, corners, place, ignored)

    @classmethod
    def around(
        cls, name: str, coordinates: Sequence[float], place: str, ignored: bool = False
    ) -> Label:
        """The upright box around the points x, y, x, y..."""
        if not coordinates or len(coordinates) % 2:
            raise DataError(f"{place}: expected x, y pairs, got {len(coordinates)} numbers.")
        xs, ys = coordinates[::2], coordinates[1::2]
        return cls(name, (min(xs), min(ys), max(xs), max(ys)), place, ignored)

    @classmethod
    def polygon(
        cls, name: str, coordinates: Sequence[float], place: str, ignored: bool = False
    ) -> Label:
        """As `around`, keeping the points as the outline."""
        return cls.around(name, coordinates, place, ignored)._replace(outline=tuple(coordinates))

    @classmethod
    def joined(cls, parts: Sequence[Label]) -> Label:
        """One object that was drawn in several parts. Its outline is their convex hull."""
        if len(parts) == 1:
            return parts[0]
        name, _, place, *_ = parts[0]
        edges = [value for part in parts for value in part.corners]
        whole = cls.around(name, edges, place, any(part.ignored for part in parts))
        whole = whole._replace(note=next((part.note for part in parts if part.note), ""))
        if not any(part.outline for part in parts):
            return whole
        points = [value for part in parts for value in part.outline or part._four_corners()]
        return whole._replace(outline=_flat(convex_hull(np.reshape(points, (-1, 2)))))

    def rotated(self, degrees: float, pivot: Sequence[float] | None = None) -> Label:
        """This box turned clockwise on screen, about its centre or about the point `pivot`."""
        if degrees % 360 == 0:
            return self
        outline = self._turned(np.reshape(self._four_corners(), (4, 2)), degrees, pivot)
        return self.polygon(self.name, outline, self.place, self.ignored)

    def ellipse(self, degrees: float = 0) -> Label:
        """The ellipse in this box, turned clockwise on screen about its centre."""
        near, far = np.reshape(self.corners, (2, 2))
        centre, radii = (near + far) / 2, np.abs(far - near) / 2
        if math.isclose(*radii):
            return self
        cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
        reach = np.hypot(radii * cos, radii[::-1] * sin)
        x1, y1, x2, y2 = _flat(np.array([centre - reach, centre + reach]))
        outline = self._turned(centre + radii * _AROUND_A_CIRCLE, degrees, None)
        return self._replace(corners=(x1, y1, x2, y2), outline=outline)

    def not_an_outline(self, shape: str) -> Label:
        """For points and lines, which mark an object without giving its extent."""
        return self._replace(ignored=True, note=f"the shape {shape!r} gives no box. It is ignored.")

    def _four_corners(self) -> tuple[float, ...]:
        x1, y1, x2, y2 = self.corners
        return x1, y1, x2, y1, x2, y2, x1, y2

    def _turned(
        self, points: Floats, degrees: float, pivot: Sequence[float] | None
    ) -> tuple[float, ...]:
        centre = np.reshape(self.corners, (2, 2)).mean(axis=0) if pivot is None else np.array(pivot)
        cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
        return _flat(centre + (points - centre) @ np.array([[cos, sin], [-sin, cos]]))


def _flat(points: Floats) -> tuple[float, ...]:
    return tuple(points.ravel().tolist())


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
