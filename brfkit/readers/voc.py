"""Pascal VOC XML, and the formats that have grown from it."""

import math
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from xml.etree.ElementTree import Element

import attrs

from brfkit.plugin import (
    Collector,
    DataError,
    Example,
    FilePerImage,
    Label,
    Writer,
    class_name,
    image_names,
    is_true,
    number,
    parse_xml,
    read_bytes,
)
from brfkit.readers.signatures import xml_tags
from brfkit.readers.writing import voc_file
from brfkit.readers.xml_mending import escape_ampersands


@attrs.frozen
class Voc(FilePerImage, Writer):
    """Pascal VOC: an XML file for each image, and split lists. Difficult boxes are ignored.

    Also roLabelImg's rotated boxes, and the polygons of Roboflow and of the LabelMe web tool.
    """

    name = "voc"
    suffixes = (".xml",)

    def fits(self, file: Path) -> bool:
        return xml_tags(file)[:1] == ["annotation"]

    def collect(self, file: Path, collector: Collector) -> None:
        annotation = parse_xml(escape_ampersands(read_bytes(file)), file)
        # Only the original challenge counts pixels from 1.
        origin = 1 if "voc20" in annotation.findtext("source/database", "").lower() else 0
        labels = [
            _label(entry, origin, f"{file}: object {index}")
            for index, entry in enumerate(annotation.iter("object"), 1)
            if not is_true(entry.findtext("deleted"))
        ]
        written = annotation.findtext("filename", ""), annotation.findtext("path", "")
        size = annotation.findtext("size/width"), annotation.findtext("size/height")
        collector.add(collector.locate(image_names(file, *written), str(file), *size), labels)

    def write(
        self, examples: Mapping[str, Example], labels: Sequence[str], folder: Path
    ) -> dict[str, bytes]:
        files = {f"{stem}.xml": example for stem, example in examples.items()}
        return {name: voc_file(example, folder / name) for name, example in files.items()}


def _label(entry: Element, origin: int, place: str) -> Label:
    def numbers(shape: str, *keys: str) -> list[float]:
        return [number(entry.findtext(f"{shape}/{key}", ""), f"{place}, {key}") for key in keys]

    name, ignored = class_name(entry.findtext("name"), place), is_true(entry.findtext("difficult"))
    drawn = None
    if entry.find("robndbox") is not None:
        *box, radians = numbers("robndbox", "cx", "cy", "w", "h", "angle")
        drawn = Label.from_centre(name, box, place, ignored).rotated(math.degrees(radians))
    elif points := _polygon(entry, place):
        is_box = entry.findtext("type") == "bounding_box"
        drawn = (Label.around if is_box else Label.polygon)(name, points, place, ignored)
    if drawn and entry.find("bndbox") is None:
        label = drawn
    elif len(entry.findall("bndbox")) == 1:
        x1, y1, x2, y2 = numbers("bndbox", "xmin", "ymin", "xmax", "ymax")
        outline = drawn.outline if drawn else ()
        label = Label(name, (x1 - origin, y1 - origin, x2, y2), place, ignored, outline=outline)
    else:
        raise DataError(f"{place} needs one <bndbox>.")
    # CVAT writes the box as it was before it was turned.
    if (rotation := _rotation(entry)) and not label.outline:
        return label.rotated(number(rotation, f"{place}, rotation"))
    return label


def _rotation(entry: Element) -> str | None:
    """<attributes> holds either the text "name=value, name=value", or an element for each."""
    if in_text := re.search(r"\brotation=([^,]+)", entry.findtext("attributes", "")):
        return in_text[1]
    return entry.findtext("attributes/attribute[name='rotation']/value")


def _polygon(entry: Element, place: str) -> list[float]:
    """From <x1>, <y1>, <x2>..., or from an <x> and a <y> in each <pt>."""
    parts = [part for polygon in entry.findall("polygon") for part in polygon.iter()]
    xs, ys = (
        [number(part.text, place) for part in parts if re.fullmatch(rf"{axis}\d*", part.tag)]
        for axis in "xy"
    )
    if len(xs) != len(ys):
        raise DataError(f"{place}: the polygon has {len(xs)} values of x, but {len(ys)} of y.")
    return [value for point in zip(xs, ys, strict=True) for value in point]
