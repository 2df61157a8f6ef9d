"""The JSON of the VGG Image Annotator, which makesense.ai also writes for polygons."""

import math
from pathlib import Path
from typing import Any

import attrs

from brfkit.plugin import (
    Collector,
    DataError,
    FilePerSplit,
    Label,
    class_name,
    expecting,
    number,
    read_json,
)
from brfkit.readers.signatures import json_head

_CLASS_KEYS = ("label", "class", "name", "type")


@attrs.frozen
class Via(FilePerSplit):
    """VGG Image Annotator JSON. An image with no region counts as unlabelled."""

    name = "via"
    suffixes = (".json",)

    def fits(self, file: Path) -> bool:
        start = json_head(file, "{")
        return '"file_attributes"' in start and '"regions"' in start

    def collect(self, file: Path, collector: Collector) -> None:
        content = read_json(file)
        with expecting("an entry for each image", file):
            images = content.get("_via_img_metadata", content).items()
        for key, image in images:
            place = f"{file}: {key}"
            with expecting("an image with a filename and regions", place):
                name, regions = image["filename"].strip(), image["regions"]
                listed = regions.values() if isinstance(regions, dict) else regions
                labels = [_label(each, f"{place}, region {i}") for i, each in enumerate(listed, 1)]
            if labels:
                collector.add(collector.locate(name, place), labels)
            else:
                collector.add_unlabelled(name, place)


def _class(attributes: dict[str, Any], place: str) -> str:
    """Users name the attributes of a region themselves."""
    by_key = {key.lower(): value for key, value in attributes.items()}
    keys = [key for key in _CLASS_KEYS if key in by_key][:1] or list(by_key)
    if len(keys) > 1:
        raise DataError(f"{place}: the class could be {' or '.join(keys)}. Call one 'label'.")
    return class_name(by_key[keys[0]], place) if keys else ""


def _label(region: Any, place: str) -> Label:
    def numbers(*keys: str) -> list[float]:
        return [number(shape[key], f"{place}, {key}") for key in keys]

    shape, name = region["shape_attributes"], _class(region.get("region_attributes", {}), place)
    kind = shape["name"].strip().lower()
    if "all_points_x" in shape:
        xs, ys = shape["all_points_x"], shape["all_points_y"]
        if len(xs) != len(ys):
            raise DataError(f"{place}: there are {len(xs)} values of x, but {len(ys)} of y.")
        points = [number(value, place) for point in zip(xs, ys, strict=True) for value in point]
        label = Label.polygon(name, points, place)
        return label if kind == "polygon" else label.not_an_outline(kind)
    if kind == "rect":
        return Label.from_corner(name, numbers("x", "y", "width", "height"), place)
    x, y = numbers("cx", "cy")
    if kind == "point":
        return Label(name, (x, y, x, y), place).not_an_outline("point")
    across, down = numbers("r", "r") if "r" in shape else numbers("rx", "ry")
    label = Label.from_centre(name, (x, y, 2 * across, 2 * down), place)
    return label.ellipse(math.degrees(number(shape.get("theta", 0), f"{place}, theta")))
