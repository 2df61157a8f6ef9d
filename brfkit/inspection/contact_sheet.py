"""A picture of a data set's boxes."""

import math

from PIL import Image, ImageDraw

from brfkit.datasets.dataset import Dataset, Example
from brfkit.media.drawing import close_up
from brfkit.support.text import printable

_TILE, _CAPTION, _SHEET_COLUMNS, _SHEET_ROWS = 96, 22, 12, 6
_TILE_CONTEXT = 1.4


def contact_sheet(data: Dataset) -> Image.Image:
    """A sample of each label's boxes with their surroundings. Ignored ones are drawn in grey."""
    blocks = []
    per_label = _SHEET_COLUMNS * max(1, _SHEET_ROWS // max(len(data.labels), 1))
    for label in data.labels:
        boxes = [(e, row) for e in data for row, name in enumerate(e.labels) if name == label]
        blocks.append((label, boxes[:: math.ceil(len(boxes) / per_label) or 1]))
    heights = [_CAPTION + _TILE * math.ceil(len(boxes) / _SHEET_COLUMNS) for _, boxes in blocks]
    sheet = Image.new("RGB", (_SHEET_COLUMNS * _TILE, max(sum(heights), 1)), "white")
    pen, top = ImageDraw.Draw(sheet), 0
    for (label, boxes), height in zip(blocks, heights, strict=True):
        pen.text((2, top + 2), printable(label), fill="black", font_size=_CAPTION - 6)
        for index, (example, row) in enumerate(boxes):
            down, across = divmod(index, _SHEET_COLUMNS)
            sheet.paste(_tile(example, row), (across * _TILE, top + _CAPTION + down * _TILE))
        top += height
    return sheet


def _tile(example: Example, row: int) -> Image.Image:
    box = example.boxes[row]
    outline = box, "grey" if example.ignored[row] else "lime", 1
    return close_up(example.image, box, _TILE_CONTEXT, _TILE, [outline])
