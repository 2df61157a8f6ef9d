"""CSV with a row for each box."""

import re
from pathlib import Path

import attrs

from brfkit.plugin import (
    Collector,
    DataError,
    FilePerSplit,
    Label,
    ambiguous_number,
    class_name,
    files_in,
    is_true,
    number,
    read_text,
)
from brfkit.readers.csv_table import POINT, Table, find_table, records
from brfkit.readers.signatures import head

_SIDES = ("width", "height", "image_width", "image_height")
_DECIMAL = re.compile(r"-?\d*([.,])\d+")
_MAYBE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}([.,])\d{3}")

type Row = dict[str, str]


@attrs.frozen
class Csv(FilePerSplit):
    """CSV with a header, or without one as RetinaNet or makesense.ai writes it."""

    name = "csv"
    suffixes = (".csv", ".tsv")

    def files(self, path: Path) -> list[Path]:
        # A file that the user names is read even if it falls short, to say what it lacks.
        named = path.is_file() and files_in(path, *self.suffixes) and find_table(head(path))
        return [path] if named else super().files(path)

    def fits(self, file: Path) -> bool:
        table = find_table(head(file))
        # Scores mark detections, which are often saved beside the labels.
        return table is not None and not table.missing() and "score" not in table.columns

    def collect(self, file: Path, collector: Collector) -> None:
        text = read_text(file)
        if (table := find_table(text)) is None or table.missing():
            lacking = f"a column for {table.missing()[0]}" if table else "a header"
            raise DataError(f"{file} lacks {lacking}. Use filename,class,xmin,ymin,xmax,ymax.")
        if "label" not in table.columns and len(table.header) > len(table.columns):
            collector.problems.append(
                f"{file}:{table.first_line}: no column is called class or label, so every box "
                "is an 'object'."
            )
        if "angle" in table.columns:
            collector.problems.append(
                f"{file}:{table.first_line}: the angles are not used, as their unit and "
                "direction are unknown. For oriented boxes, give the corners as x1, y1 to x4, y4."
            )
        rows = list(records(text, table, file))
        _settle_decimal_marks(rows, table)
        for place, row in rows:
            if not row["image"]:
                raise DataError(f"{place}: the row names no image. Fill it in, or remove the row.")
            labels = _labels(row, place, has_header=bool(table.header))
            collector.add(collector.locate(row["image"], place, *_image_size(row, labels)), labels)


def _settle_decimal_marks(rows: list[tuple[str, Row]], table: Table) -> None:
    """1,234 and 1.234 are decimals only where the file's other numbers show that they are."""
    keys = [key for key in table.columns if key in _SIDES or POINT.fullmatch(key)]
    cells = [(place, row, key) for place, row in rows for key in keys]
    marks = {
        decimal[1]
        for _, row, key in cells
        if (decimal := _DECIMAL.fullmatch(row[key])) and not _MAYBE_THOUSANDS.fullmatch(row[key])
    }
    # Spreadsheets that group thousands with a point separate cells with semicolons.
    if not marks and table.separator != ";":
        marks = {"."}
    for place, row, key in cells:
        if doubtful := _MAYBE_THOUSANDS.fullmatch(row[key]):
            if marks != {doubtful[1]}:
                raise ambiguous_number(row[key], place)
            row[key] = row[key].replace(",", ".")


def _labels(row: Row, place: str, has_header: bool) -> list[Label]:
    keys = "x1", "y1", "x2" if "x2" in row else "width", "y2" if "y2" in row else "height"
    if not row.get("label") and not any(row[key] for key in keys):
        return []
    name = class_name(row["label"], place) if "label" in row else ""
    if "x3" in row:
        # A polygon with fewer points than the table has room for leaves cells empty.
        xs = [key for key in row if key[0] == "x" and (row[key] or key in keys)]
        xs.sort(key=lambda key: (len(key), key))
        outline = [key for x in xs for key in (x, f"y{x[1:]}")]
        points = [number(row.get(key, ""), f"{place}, {key}") for key in outline]
        return [Label.polygon(name, points, place, is_true(row.get("ignored")))]
    x1, y1, x2, y2 = (number(row[key], f"{place}, {key}") for key in keys)
    corners = x1, y1, x2 if "x2" in row else x1 + x2, y2 if "y2" in row else y1 + y2
    if not has_header and "x2" in row and (x2 < x1 or y2 < y1):
        raise DataError(
            f"{place}: the box ends before it starts. Without a header the columns are path, "
            "x1, y1, x2, y2, class; for any others, add a header."
        )
    return [Label(name, corners, place, is_true(row.get("ignored")))]


def _image_size(row: Row, labels: list[Label]) -> tuple[str | None, str | None]:
    """The image's declared width and height, if any.

    In a row that gives both corners, `width` and `height` are the image's, unless they fit the box.
    """
    if "image_width" in row or "x2" not in row:
        return row.get("image_width"), row.get("image_height")
    for label in labels:
        width = number(row.get("width") or 0, f"{label.place}, width")
        if abs(label.corners[2] - label.corners[0] - width) <= 1:
            return None, None
    return row.get("width"), row.get("height")
