"""dlib's imglab XML."""

from pathlib import Path
from xml.etree.ElementTree import Element

import attrs

from brfkit.plugin import Collector, DataError, FilePerSplit, Label, is_true, number, read_xml
from brfkit.readers.signatures import head, xml_tags


@attrs.frozen
class Imglab(FilePerSplit):
    """dlib's imglab XML. Boxes marked ignore or difficult are ignore regions."""

    name = "imglab"
    suffixes = (".xml",)

    def fits(self, file: Path) -> bool:
        return xml_tags(file)[:1] == ["dataset"] and "images>" in head(file).lower()

    def collect(self, file: Path, collector: Collector) -> None:
        for index, image in enumerate(read_xml(file).iter("image"), 1):
            place = f"{file}: image {index}"
            if not (name := image.get("file")):
                raise DataError(f"{place} has no 'file' attribute.")
            labels = [
                _label(box, f"{place} ({name}), box {position}")
                for position, box in enumerate(image.findall("box"), 1)
            ]
            size = image.get("width"), image.get("height")
            collector.add(collector.locate(name, place, *size), labels)


def _label(box: Element, place: str) -> Label:
    x, y, width, height = (
        number(box.get(key, ""), f"{place}, {key}") for key in ("left", "top", "width", "height")
    )
    ignored = is_true(box.get("ignore")) or is_true(box.get("difficult"))
    return Label(box.findtext("label", ""), (x, y, x + width, y + height), place, ignored)
