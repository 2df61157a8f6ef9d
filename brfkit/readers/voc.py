"""Pascal VOC XML."""

from pathlib import Path
from xml.etree.ElementTree import Element

import attrs

from brfkit.plugin import (
    Collector,
    DataError,
    FilePerImage,
    Label,
    class_name,
    image_names,
    is_true,
    number,
    read_xml,
)
from brfkit.readers.signatures import xml_tags


@attrs.frozen
class Voc(FilePerImage):
    """Pascal VOC: an XML file for each image, and split lists. Difficult boxes are ignored."""

    name = "voc"
    suffixes = (".xml",)

    def fits(self, file: Path) -> bool:
        return xml_tags(file)[:1] == ["annotation"]

    def collect(self, file: Path, collector: Collector) -> None:
        annotation = read_xml(file)
        # Only the original challenge counts pixels from 1.
        origin = 1 if "voc20" in annotation.findtext("source/database", "").lower() else 0
        labels = [
            _label(entry, origin, f"{file}: object {index}")
            for index, entry in enumerate(annotation.iter("object"), 1)
        ]
        names = image_names(file, annotation.findtext("filename", ""))
        size = annotation.findtext("size/width"), annotation.findtext("size/height")
        collector.add(collector.locate(names, str(file), *size), labels)


def _label(entry: Element, origin: int, place: str) -> Label:
    name = class_name(entry.findtext("name"), place)
    if len(entry.findall("bndbox")) != 1:
        raise DataError(f"{place} needs one <bndbox>.")
    x1, y1, x2, y2 = (
        number(entry.findtext(f"bndbox/{edge}", ""), f"{place}, {edge}")
        for edge in ("xmin", "ymin", "xmax", "ymax")
    )
    corners = x1 - origin, y1 - origin, x2, y2
    label = Label(name, corners, place, is_true(entry.findtext("difficult")))
    # CVAT writes the box as it was before it was turned.
    rotation = entry.findtext("attributes/attribute[name='rotation']/value")
    return label.rotated(number(rotation, f"{place}, rotation")) if rotation else label
