"""LabelMe JSON."""

import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs

from brfkit.plugin import (
    Collector,
    DataError,
    Example,
    FilePerImage,
    Label,
    Writer,
    class_name,
    expecting,
    image_names,
    is_true,
    number,
    read_json,
)
from brfkit.readers.masks import picture_outline, with_mask
from brfkit.readers.signatures import json_head
from brfkit.readers.writing import REJECTED, labelme_file

_FIELD = re.compile(r'"(imagePath|imageData|shape_type)"\s*:')
_POLYGONS = ("polygon", "oriented_rectangle", "rotation", "quadrilateral")
_BOXES = ("rectangle", "circle", "mask", "cuboid")
_IGNORED = "__ignore__"


@attrs.frozen
class LabelMe(FilePerImage, Writer):
    """LabelMe and X-AnyLabeling: a JSON file for each image.

    The label __ignore__ is ignored by every class, and __background__ marks a box that holds no
    object. An image's flag `partial` says that other objects may be unlabelled.
    """

    name = "labelme"
    suffixes = (".json",)
    keeps_partial = True

    def fits(self, file: Path) -> bool:
        return bool(_FIELD.search(json_head(file, "{")))

    def collect(self, file: Path, collector: Collector) -> None:
        content = read_json(file)
        if not isinstance(content.get("shapes"), list):
            raise DataError(f"{file} has no list of 'shapes', which LabelMe labels need.")
        labels = _objects(content["shapes"], file)
        names = image_names(file, str(content.get("imagePath") or ""))
        size = content.get("imageWidth"), content.get("imageHeight")
        flags = content.get("flags")
        collector.add(
            collector.locate(names, str(file), *size),
            [label for label in labels if label.name != REJECTED],
            partial=isinstance(flags, dict) and is_true(flags.get("partial")),
            rejected=[label for label in labels if label.name == REJECTED],
        )

    def write(
        self, examples: Mapping[str, Example], labels: Sequence[str], folder: Path
    ) -> dict[str, bytes]:
        files = {f"{stem}.json": example for stem, example in examples.items()}
        return {name: labelme_file(example, folder / name) for name, example in files.items()}


def _objects(shapes: list[Any], file: Path) -> list[Label]:
    """Shapes with the same label and `group_id` are parts of one object."""
    read = []
    for index, shape in enumerate(shapes):
        place = f"{file}: shapes[{index}]"
        with expecting("a shape with a label and [x, y] points", place):
            group = shape.get("group_id")
            kind = str(shape.get("shape_type") or "polygon").strip().lower()
            key = index if group is None or group == "" else str(group)
            read.append((key, kind in _POLYGONS + _BOXES, _label(shape, kind, place)))
    with_extent = {key for key, has_extent, _ in read if has_extent}
    objects = defaultdict(list)
    for index, (key, has_extent, label) in enumerate(read):
        # Points that are grouped with a box or a polygon are its key points.
        if has_extent or key not in with_extent:
            is_part = has_extent and label.name not in ("", REJECTED)
            objects[(key, label.name) if is_part else index].append(label)
    return [Label.joined(parts) for parts in objects.values()]


def _label(shape: Any, kind: str, place: str) -> Label:
    name = class_name(shape["label"], place).strip()
    if any(not isinstance(point, list) or len(point) != 2 for point in shape["points"]):
        raise DataError(f"{place}: each point should be [x, y].")
    points = [number(value, place) for point in shape["points"] for value in point]
    if kind == "circle":
        x, y = points[0], points[1]
        radius = math.hypot(points[2] - x, points[3] - y)
        points = [x - radius, y - radius, x + radius, y + radius]
    elif kind == "mask":
        # The second point is the last pixel of the mask, not its far edge.
        points = [points[0], points[1], points[2] + 1, points[3] + 1]
    flags = {**shape, **(shape.get("flags") or {})}
    ignored = is_true(flags.get("ignore")) or is_true(flags.get("difficult"))
    if name == _IGNORED:
        name, ignored = "", True
    if kind in _POLYGONS:
        return Label.polygon(name, points, place, ignored)
    label = Label.around(name, points, place, ignored)
    if kind == "mask":
        return with_mask(label, picture_outline(shape.get("mask"), *label.corners[:2]))
    return label if kind in _BOXES else label.not_an_outline(kind)
