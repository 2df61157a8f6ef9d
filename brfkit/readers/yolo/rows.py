"""The rows of a YOLO label file. Only their numbers tell boxes, polygons and key points apart."""

import re
from pathlib import Path
from typing import NamedTuple

from brfkit.plugin import DataError, Label, number, read_lines
from brfkit.readers.dota import starts_like_dota
from brfkit.readers.signatures import head
from brfkit.readers.yolo.config import Classes, class_of

_ROW = re.compile(r"\s*\d+(\.0*)?([ \t,]+-?[01]?[.,]?\d+(e-\d+)?){4}")
_REACH = 0.6
"""How far a key point may lie from the centre of its box, as a share of the box's side."""


class Row(NamedTuple):
    """ends_whole: the last value is written as a whole number, as a track's id is."""

    place: str
    name: str
    values: list[float]
    ends_whole: bool

    @property
    def has_track_id(self) -> bool:
        return len(self.values) == 5 and self.ends_whole


def starts_with_a_row(file: Path) -> bool:
    start = head(file)
    return bool(_ROW.match(start)) and not starts_like_dota(start)


def read_rows(file: Path, classes: Classes | None) -> list[Row]:
    return [_row(place, line, classes) for place, line in read_lines(file)]


def have_keypoints(rows: list[Row], classes: Classes | None) -> bool:
    """Whether the rows of a data set are each a box and then key points, as opposed to polygons."""
    if classes and classes.has_keypoints:
        return True
    length = len(rows[0].values) if rows else 0
    if length < 6 or any(len(row.values) != length for row in rows):
        return False
    if length % 3 == 1:
        visibilities = {value for row in rows for value in row.values[6::3]}
        if visibilities <= {0, 1, 2} and (length % 2 or 2 in visibilities):
            return True
    # Ultralytics needs kpt_shape for key points, so a data.yaml without it means polygons.
    if length % 2 or (classes and classes.is_yaml) or all(map(_is_parallelogram, rows)):
        return False
    if sum(map(_has_points_in_a_box, rows)) >= 0.8 * len(rows):
        raise DataError(
            f"{rows[0].place}: the row could be a polygon, or a box and its key points. Add a "
            "data.yaml with the class names and, if they are key points, "
            f"kpt_shape: [{length // 2 - 2}, 2]."
        )
    return False


def label_of(row: Row, size: tuple[int, int], box_only: bool) -> Label:
    """size: the image's height and width. box_only: use only the first four numbers."""
    values = row.values[:4] if box_only else row.values
    is_tracked = len(values) == 6 and row.ends_whole and values[-1] > 0
    if len(values) < 4 or len(values) % 2 or is_tracked:
        raise DataError(
            f"{row.place}: expected a class and then a box or a polygon, got {len(row.values) + 1} "
            "values. Remove any confidence, angle or track id; key points need kpt_shape in "
            "data.yaml."
        )
    if not all(-1 < value < 2 for value in values):
        raise DataError(f"{row.place}: YOLO coordinates are fractions of the image, from 0 to 1.")
    if is_box := len(values) == 4:
        x, y, width, height = values
        values = [x - width / 2, y - height / 2, x + width / 2, y + height / 2]
    # Fractions are written to six places, so anything below a hundredth of a pixel is noise.
    points = [round(value * size[1 - position % 2], 2) for position, value in enumerate(values)]
    return (Label.around if is_box else Label.polygon)(row.name, points, row.place)


def _row(place: str, line: str, classes: Classes | None) -> Row:
    fields = line.split() if len(line.split()) > 1 else line.split(",")
    # Fractions have no thousands, so a comma inside one is a decimal mark.
    index, *values = (number(field.rstrip(",").replace(",", "."), place) for field in fields)
    return Row(place, class_of(index, classes, place), values, fields[-1].isdigit())


def _is_parallelogram(row: Row) -> bool:
    """As an oriented box is, once x and y are divided by the image's unequal sides."""
    values = row.values
    return len(values) == 8 and all(
        abs(values[axis] + values[axis + 4] - values[axis + 2] - values[axis + 6]) < 0.01
        for axis in (0, 1)
    )


def _has_points_in_a_box(row: Row) -> bool:
    x, y, width, height, *rest = row.values
    # A key point that is not labelled is written as 0, 0.
    points = [point for point in zip(rest[::2], rest[1::2], strict=True) if any(point)]
    is_box = width / 2 <= min(x, 1 - x) + 0.01 and height / 2 <= min(y, 1 - y) + 0.01
    return is_box and all(
        abs(across - x) <= _REACH * width and abs(down - y) <= _REACH * height
        for across, down in points
    )
