"""CVAT XML, for images and for video."""

import re
from pathlib import Path
from xml.etree.ElementTree import Element

import attrs

from brfkit.plugin import (
    Collector,
    DataError,
    FilePerSplit,
    Label,
    class_name,
    is_true,
    number,
    read_xml,
)
from brfkit.readers.signatures import xml_tags

_FIRST_CHILDREN = ("version", "meta", "image", "track")
_IGNORE_ATTRIBUTES = ("ignore", "difficult", "iscrowd")


@attrs.frozen
class Cvat(FilePerSplit):
    """CVAT XML. A true attribute named ignore, difficult or iscrowd makes an ignore region."""

    name = "cvat"
    suffixes = (".xml",)

    def fits(self, file: Path) -> bool:
        return xml_tags(file) in [["annotations", first] for first in _FIRST_CHILDREN]

    def collect(self, file: Path, collector: Collector) -> None:
        root = read_xml(file)
        for index, image in enumerate(root.findall("image"), 1):
            place = f"{file}: image {index}"
            if not (name := image.get("name")):
                raise DataError(f"{place} has no 'name' attribute.")
            labels = [
                _label(shape, shape.get("label", ""), f"{place} ({name}), shape {position}")
                for position, shape in enumerate(image, 1)
                if shape.tag != "tag"
            ]
            size = image.get("width"), image.get("height")
            collector.add(collector.locate(name, place, *size), labels)
        size = root.findtext(".//original_size/width"), root.findtext(".//original_size/height")
        for index, track in enumerate(root.findall("track"), 1):
            for shape in track.findall("*[@frame]"):
                frame = int(number(shape.get("frame"), f"{file}: track {index}, frame"))
                place = f"{file}: track {index}, frame {frame}"
                gone = is_true(shape.get("outside"))
                labels = [] if gone else [_label(shape, track.get("label", ""), place)]
                collector.add(collector.locate(f"frame_{frame:06}", place, *size), labels)


def _label(shape: Element, name: str, place: str) -> Label:
    def numbers(*keys: str) -> list[float]:
        return [number(shape.get(key, ""), f"{place}, {key}") for key in keys]

    ignored = any(
        attribute.get("name", "").lower() in _IGNORE_ATTRIBUTES and is_true(attribute.text)
        for attribute in shape.findall("attribute")
    )
    if shape.tag == "box":
        points = numbers("xtl", "ytl", "xbr", "ybr")
    elif shape.tag == "ellipse":
        x, y, across, down = numbers("cx", "cy", "rx", "ry")
        points = [x - across, y - down, x + across, y + down]
    elif shape.tag == "mask":
        x, y, width, height = numbers("left", "top", "width", "height")
        points = [x, y, x + width, y + height]
    elif shape.tag == "cuboid":
        corners = [f"{corner}{face}" for face in "12" for corner in ("tl", "bl", "tr", "br")]
        points = numbers(*(axis + corner for corner in corners for axis in "xy"))
    else:
        # A skeleton keeps its points in children.
        written = ";".join(part.get("points", "") for part in shape.iter())
        points = [number(value, place) for value in re.findall(r"[^,;\s]+", written)]
    label = Label.around(class_name(name, place), points, place, ignored)
    if shape.tag not in ("box", "ellipse", "mask", "cuboid", "polygon"):
        return label.not_an_outline(shape.tag)
    return label.rotated(number(shape.get("rotation", 0), f"{place}, rotation"))
