"""DOTA's text files of oriented boxes."""

import re
from pathlib import Path

import attrs

from brfkit.plugin import Collector, DataError, FilePerImage, Label, number, read_lines
from brfkit.readers.signatures import head

_HEADER = re.compile(r"\s*'?(imagesource|gsd|acquisition dates)'?\s*:", re.IGNORECASE)
# A class may be a number, so then only coordinates above 1 tell the row from a YOLO polygon.
_ROW = re.compile(r"\s*((?:[-+]?[\d.][-+\d.,eE]*[ \t]+){8})(\S+)([^\r\n]*)")
_NUMBER = re.compile(r"[-+\d.,eE]*\d")


@attrs.frozen
class Dota(FilePerImage):
    """DOTA: a text file for each image, with four corners, a class and a difficulty in a row."""

    name = "dota"
    suffixes = (".txt",)
    may_be_empty = True

    def fits(self, file: Path) -> bool:
        return starts_like_dota(head(file))

    def collect(self, file: Path, collector: Collector) -> None:
        labels = [
            _label(line, place) for place, line in read_lines(file) if not _HEADER.match(line)
        ]
        collector.add(collector.locate(file.stem, str(file)), labels)


def starts_like_dota(text: str) -> bool:
    if _HEADER.match(text):
        return True
    if not (row := _ROW.match(text)):
        return False
    if not _NUMBER.fullmatch(row[2]):
        return True
    in_pixels = sum(bool(re.match(r"[2-9]|[1-9]\d", each)) for each in row[1].split()) > 3
    return in_pixels and row[2].isdigit() and len(row[3].split()) <= 1


def _label(line: str, place: str) -> Label:
    fields = line.split()
    if len(fields) < 9:
        raise DataError(f"{place}: expected x and y of four corners, a class, and a difficulty.")
    words = fields[8:]
    difficulty = words.pop() if len(words) > 1 and words[-1].isdecimal() else "0"
    corners = [number(value, place) for value in fields[:8]]
    return Label.polygon(" ".join(words), corners, place, number(difficulty, place) > 0)
