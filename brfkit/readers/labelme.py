"""LabelMe JSON."""

import math
import re
from pathlib import Path
from typing import Any

import attrs

from brfkit.datasets.documents import expecting, read_json
from brfkit.datasets.file_readers import FilePerImage, image_names
from brfkit.datasets.labels import class_name
from brfkit.datasets.signatures import json_object_head
from brfkit.plugin import Collector, DataError, Label, is_true, number

_FIELD = re.compile(r'"(imagePath|imageData|shape_type)"\s*:')
_OUTLINES = ("rectangle", "polygon", "oriented_rectangle", "rotation", "circle", "mask")


@attrs.frozen
class LabelMe(FilePerImage):
    """LabelMe: a JSON file for each image. The label __ignore__ is ignored by every class."""

    name = "labelme"
    suffixes = (".json",)

    def fits(self, file: Path) -> bool:
        return bool(_FIELD.search(json_object_head(file)))

    def collect(self, file: Path, collector: Collector) -> None:
        content = read_json(file)
        if not isinstance(content.get("shapes"), list):
            raise DataError(f"{file} has no list of 'shapes', which LabelMe labels need.")
        labels = []
        for index, shape in enumerate(content["shapes"]):
            place = f"{file}: shapes[{index}]"
            with expecting("a shape with a label and [x, y] points", place):
                labels.append(_label(shape, place))
        names = image_names(file, str(content.get("imagePath") or ""))
        size = content.get("imageWidth"), content.get("imageHeight")
        collector.add(collector.locate(names, str(file), *size), labels)


def _label(shape: Any, place: str) -> Label:
    name = class_name(shape["label"], place)
    kind = str(shape.get("shape_type") or "polygon").strip().lower()
    if any(not isinstance(point, list) or len(point) != 2 for point in shape["points"]):
        raise DataError(f"{place}: each point should be [x, y].")
    points = [number(value, place) for point in shape["points"] for value in point]
    if kind == "circle":
        x, y = points[0], points[1]
        radius = math.hypot(points[2] - x, points[3] - y)
        points = [x - radius, y - radius, x + radius, y + radius]
    flags = {**shape, **(shape.get("flags") or {})}
    ignored = is_true(flags.get("ignore")) or is_true(flags.get("difficult"))
    if name == "__ignore__":
        name, ignored = "", True
    label = Label.around(name, points, place, ignored)
    return label if kind in _OUTLINES else label.not_an_outline(kind)
