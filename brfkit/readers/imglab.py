"""dlib's imglab XML."""

import re
from contextlib import suppress
from pathlib import Path
from xml.etree.ElementTree import Element

import attrs

from brfkit.plugin import (
    Collector,
    DataError,
    FilePerSplit,
    Label,
    is_true,
    number,
    parse_xml,
    read_bytes,
)
from brfkit.readers.signatures import head, xml_tags
from brfkit.readers.xml_mending import escape_ampersands

_FILE_NAME = re.compile(
    rb"^([ \t]*<image file=')([^<>\r\n]*?)('(?: width='\d+' height='\d+')?>)", re.MULTILINE
)


@attrs.frozen
class Imglab(FilePerSplit):
    """dlib's imglab XML. Boxes marked ignore or difficult are ignore regions."""

    name = "imglab"
    suffixes = (".xml",)

    def fits(self, file: Path) -> bool:
        return xml_tags(file)[:1] == ["dataset"] and "images>" in head(file).lower()

    def collect(self, file: Path, collector: Collector) -> None:
        for index, image in enumerate(parse_xml(_mended(read_bytes(file)), file).iter("image"), 1):
            place = f"{file}: image {index}"
            if not (name := image.get("file")):
                raise DataError(f"{place} has no 'file' attribute.")
            labels = [
                _label(box, f"{place} ({name}), box {position}")
                for position, box in enumerate(image.findall("box"), 1)
            ]
            size = image.get("width"), image.get("height")
            collector.add(collector.locate(name, place, *size), labels)


def _mended(content: bytes) -> bytes:
    """dlib writes names byte for byte, with nothing escaped, and always declares ISO-8859-1."""
    with suppress(UnicodeDecodeError):
        content.decode("utf-8")
        content = re.sub(rb"(encoding=.)ISO-8859-1", rb"\1UTF-8", content, count=1)
    return _FILE_NAME.sub(_escape_apostrophes, escape_ampersands(content))


def _escape_apostrophes(tag: re.Match[bytes]) -> bytes:
    has_attributes = b"='" in tag[2]
    return tag[0] if has_attributes else tag[1] + tag[2].replace(b"'", b"&apos;") + tag[3]


def _label(box: Element, place: str) -> Label:
    keys = "left", "top", "width", "height"
    values = [number(box.get(key, ""), f"{place}, {key}") for key in keys]
    ignored = is_true(box.get("ignore")) or is_true(box.get("difficult"))
    # The angle says how the object leans inside the box, which gives no oriented box.
    note = "the angle is not used." if number(box.get("angle", 0), f"{place}, angle") else ""
    return Label.from_corner(box.findtext("label", ""), values, place, ignored)._replace(note=note)
