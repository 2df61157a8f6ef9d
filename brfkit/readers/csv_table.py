"""The rows of a CSV file of boxes, whatever its separator, headings and title."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from brfkit.plugin import DataError, is_image_name

POINT = re.compile(r"[xy]\d+")
_MAX_TITLE_ROWS = 20
_MAX_TITLE_CELLS = 4

_HEADINGS = {
    "image": "filename file imagepath filepath imagename imagefile image img path imageid frame",
    "label": "classname labelname categoryname class label category name classid categoryid",
    "x1": "xmin x1 left xtl minx bboxx x",
    "y1": "ymin y1 top ytl miny bboxy y",
    "x2": "xmax x2 right xbr maxx",
    "y2": "ymax y2 bottom ybr maxy",
    "width": "bboxwidth bboxw boxwidth w width",
    "height": "bboxheight bboxh boxheight h height",
    "image_width": "imagewidth imgwidth",
    "image_height": "imageheight imgheight",
    "ignored": "ignore ignored difficult iscrowd",
    "score": "score confidence",
    "angle": "angle rotation theta",
}
_NEEDED = (["image"], ["x1"], ["y1"], ["x2", "width"], ["y2", "height"])
_RETINANET = ["image", "x1", "y1", "x2", "y2", "label"]
_MAKESENSE = ["label", "x1", "y1", "width", "height", "image", "image_width", "image_height"]


class Table(NamedTuple):
    """Where the boxes start in a CSV file, and what its columns mean.

    header: the first row of the table if that holds headings, and otherwise empty.
    columns: the index of each column that is understood, by its meaning, such as "x1".
    """

    separator: str
    first_line: int
    header: list[str]
    columns: dict[str, int]

    def missing(self) -> list[str]:
        return [choices[0] for choices in _NEEDED if self.columns.keys().isdisjoint(choices)]


def find_table(text: str) -> Table | None:
    """The table that starts in the first rows, with a header or in a known order of columns.

    A header that lacks one needed column still counts, so that the reader can name that column.
    """
    for separator in ",;\t|":
        headerless, start = True, 0
        try:
            for line, cells in islice(_rows(text, separator), _MAX_TITLE_ROWS + 1):
                if len((table := Table(separator, line, cells, _columns(cells))).missing()) <= 1:
                    return table
                order = _MAKESENSE if _is_makesense(cells) else _RETINANET
                is_image = is_image_name(cells[order.index("image")])
                # A row that names an image is data, however short, and never a title.
                start = start or (line if is_image else 0)
                if headerless and is_image and _has_numbers(cells):
                    return Table(separator, start, [], {key: i for i, key in enumerate(order)})
                # Unknown headings are no title: the columns under them could mean anything.
                if sum(map(bool, cells)) > _MAX_TITLE_CELLS:
                    headerless = False
        except csv.Error:
            continue
    return None


def records(text: str, table: Table, file: Path) -> Iterator[tuple[str, dict[str, str]]]:
    """The place of each row of data, and its cells by the meaning of their columns."""
    width, line = len(table.header or table.columns), 0
    headings = list(map(_plain, table.header))
    for column in table.columns.values():
        if headings and headings.count(headings[column]) > 1:
            raise DataError(
                f"{file}:{table.first_line}: two columns are called {table.header[column]!r}."
            )
    try:
        for line, cells in _rows(text, table.separator, strict=True):
            if line < table.first_line or cells == table.header or cells[0].startswith("# "):
                continue
            if any(cells[width:]):
                raise DataError(
                    f"{file}:{line}: expected {width} cells, got {len(cells)}. "
                    f"Quote any value that holds {table.separator!r}."
                )
            cells += [""] * (width - len(cells))
            yield f"{file}:{line}", {key: cells[index] for key, index in table.columns.items()}
    except csv.Error as error:
        raise DataError(f"{file}:{line + 1} is not valid CSV: {error}. Check quotes.") from None


def _rows(text: str, separator: str, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
    stream = io.StringIO(text, newline="")
    reader = csv.reader(stream, delimiter=separator, skipinitialspace=True, strict=strict)
    for row in reader:
        if any(cells := [cell.strip() for cell in row]):
            yield reader.line_num, cells


def _is_makesense(cells: list[str]) -> bool:
    return len(cells) >= 8 and is_image_name(cells[5]) and not is_image_name(cells[0])


def _has_numbers(cells: list[str]) -> bool:
    # Three numbers out of four are enough, so that reading can report the spoilt one.
    numeric = sum(bool(re.fullmatch(r"[-+\d.,eE]*", cell)) for cell in cells[1:5])
    return len(cells) >= 6 and numeric >= 3


def _plain(heading: str) -> str:
    return re.sub(r"\(px\)|[\W_]", "", heading.lower())


def _columns(cells: list[str]) -> dict[str, int]:
    headings = list(map(_plain, cells))
    columns = {
        key: found[0]
        for key, names in _HEADINGS.items()
        if (found := [headings.index(name) for name in names.split() if name in headings])
    }
    # If the box is xmin to ymax, then x1, y1, x2... are landmarks. Otherwise they are an outline.
    if "x2" in columns and headings[columns["x2"]] == "x2":
        columns |= {name: index for index, name in enumerate(headings) if POINT.fullmatch(name)}
    return columns
