"""Checking each box that a reader gives, and making an image's boxes into an example."""

import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from brfkit.datasets.dataset import DEFAULT_LABEL, Example
from brfkit.datasets.labels import Label
from brfkit.media.images import ImageSource, Size
from brfkit.support.boxes import iou
from brfkit.support.outlines import outline_fault

EVERY_LABEL = ""
"""The name of an ignore region that applies to every class."""
_LEAST_OVERLAP = 0.25
"""An outline is dropped if the box around it has a lower IoU than this with the given box."""


class Located(NamedTuple):
    """An image file that was found, with its upright height and width."""

    path: Path
    size: Size


class Entry(NamedTuple):
    """A `Label` that has been checked. It has no place, so that repeats of it are equal."""

    corners: tuple[float, ...]
    name: str
    ignored: bool
    outline: tuple[float, ...]


def checked(label: Label, size: Size, problems: list[str]) -> Entry:
    """The label in a standard form. What is wrong with it is added to `problems`."""
    # Rounding makes x + width equal the far edge that another format would write.
    corners = [round(value, 6) for value in label.corners]
    x1, x2 = sorted(corners[::2])
    y1, y2 = sorted(corners[1::2])
    ignored, remark = label.ignored, ""
    if x1 == x2 or y1 == y2:
        ignored, remark = True, "has no area. It is ignored."
    elif x2 <= 0 or y2 <= 0 or x1 >= size[1] or y1 >= size[0]:
        ignored, remark = True, f"lies outside the {size[1]} x {size[0]} image. It is ignored."
    elif corners != [x1, y1, x2, y2]:
        remark = "ends before it starts. Its corners are swapped."
    if label.note:
        problems.append(f"{label.place}: {label.note}")
    if remark and not (label.note and label.ignored):
        written = ", ".join(f"{value:g}" for value in corners)
        problems.append(f"{label.place}: the box {written} {remark}")
    name = unicodedata.normalize("NFC", label.name.strip())
    name = name or (EVERY_LABEL if ignored else DEFAULT_LABEL)
    outline = () if ignored else tuple(round(value, 6) for value in label.outline)
    if outline and (fault := _outline_fault(outline, (x1, y1, x2, y2))):
        problems.append(f"{label.place}: the outline {fault}. Its box is used.")
        outline = ()
    return Entry((x1, y1, x2, y2), name, ignored, outline)


def _outline_fault(outline: tuple[float, ...], box: tuple[float, ...]) -> str:
    if len(outline) % 2:
        return "has an x without its y"
    if fault := outline_fault(np.reshape(outline, (-1, 2))):
        return fault
    own = Label.around("", outline, "").corners
    fits = own == box or iou(np.array([own]), np.array([box]))[0, 0] >= _LEAST_OVERLAP
    return "" if fits else "does not fit its box"


def example_of(
    image: ImageSource,
    size: Size,
    entries: Iterable[Entry],
    names: list[str],
    partial: bool,
    rejected: list[Entry],
) -> Example:
    """names: every class, to each of which a nameless ignore region applies."""
    named = [
        (corners, each, ignored, outline or None)
        for corners, name, ignored, outline in entries
        for each in (names if name == EVERY_LABEL else [name])
    ]
    boxes, labels, flags, outlines = zip(*named, strict=True) if named else ((), (), (), ())
    empty = [entry.corners for entry in rejected if not entry.ignored]
    return Example(image, size, boxes, labels, flags, outlines, partial, empty)
