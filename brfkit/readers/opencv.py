"""The info.dat and bg.txt of OpenCV's cascade trainer."""

import re
from pathlib import Path

import attrs

from brfkit.plugin import (
    Collector,
    DataError,
    FilePerSplit,
    Label,
    existing_path,
    files_in,
    number,
    read_lines,
    written_path,
)
from brfkit.readers.signatures import end_of_image_path, head_lines

_COUNT_AND_BOX = re.compile(r"\s*\d+(\s+-?[\d.,]+){4}")
_BACKGROUND_LISTS = ("bg", "neg", "negative", "negatives")


@attrs.frozen
class OpenCv(FilePerSplit):
    """OpenCV's info.dat, and the bg.txt beside it. Every box is an "object"."""

    name = "opencv"
    suffixes = (".dat", ".txt", ".info", ".lst")

    def fits(self, file: Path) -> bool:
        ends = [end_of_image_path(line) for line in head_lines(file)]
        # An image must come early, since a README may quote a line of labels further down.
        return any(ends[:2]) and any(
            end and _COUNT_AND_BOX.match(end.string, end.end()) for end in ends
        )

    def collect(self, file: Path, collector: Collector) -> None:
        for place, line in read_lines(file):
            name, labels = _record(line, place)
            collector.add(collector.locate(name, place), labels)
        for listing in files_in(file.parent, *self.suffixes):
            if listing.stem.lower() in _BACKGROUND_LISTS and not self.fits(listing):
                collector.label_files.append(listing)
                for place, line in read_lines(listing):
                    collector.add(collector.locate(_background(line, listing), place), [])


def _record(line: str, place: str) -> tuple[str, list[Label]]:
    if not (end := end_of_image_path(line)):
        raise DataError(f"{place}: expected an image, a count, and x y width height for each box.")
    count, *values = (number(value, place) for value in line[end.end() :].split())
    if len(values) != 4 * count or count % 1:
        raise DataError(
            f"{place}: a count of {count:g} needs {4 * count:g} numbers, and {len(values)} follow."
        )
    labels = [Label.from_corner("", values[i : i + 4], place) for i in range(0, len(values), 4)]
    return line[: end.end()].strip(), labels


def _background(line: str, listing: Path) -> str:
    """OpenCV's own trainer opens these relative to the working directory."""
    written = written_path(line)
    return str(existing_path(listing.parent, written) or existing_path(Path.cwd(), written) or line)
