"""A picture of a data set's boxes."""

import math
from collections import defaultdict

from PIL import Image, ImageDraw

from brfkit.datasets.dataset import Dataset, Example
from brfkit.media.drawing import close_up
from brfkit.media.images import read_image
from brfkit.support.text import printable

_TILE, _CAPTION, _SHEET_COLUMNS, _SHEET_ROWS = 96, 22, 12, 6
_TILE_CONTEXT = 1.4


def contact_sheet(data: Dataset) -> Image.Image:
    """A sample of each label's boxes with their surroundings. Ignored ones are drawn in grey."""
    captions, top = {}, 0
    # Tiles are grouped by image, so that each image is decoded once.
    tiles: dict[Example, list[tuple[int, tuple[int, int]]]] = defaultdict(list)
    for label, boxes in _samples(data).items():
        captions[label], top = top, top + _CAPTION
        for index, (example, row) in enumerate(boxes):
            down, across = divmod(index, _SHEET_COLUMNS)
            tiles[example].append((row, (across * _TILE, top + down * _TILE)))
        top += _TILE * math.ceil(len(boxes) / _SHEET_COLUMNS)

    sheet = Image.new("RGB", (_SHEET_COLUMNS * _TILE, max(top, 1)), "white")
    pen = ImageDraw.Draw(sheet)
    for label, y in captions.items():
        pen.text((2, y + 2), printable(label), fill="black", font_size=_CAPTION - 6)
    for example, own in tiles.items():
        picture = Image.fromarray(read_image(example.image))
        for row, corner in own:
            box = example.boxes[row]
            outline = box, "grey" if example.ignored[row] else "lime", 1
            sheet.paste(close_up(picture, box, _TILE_CONTEXT, _TILE, [outline]), corner)
    return sheet


def _samples(data: Dataset) -> dict[str, list[tuple[Example, int]]]:
    """For each label, evenly spaced boxes, each as its example and its row there."""
    boxes = defaultdict(list)
    for example in data:
        for row, label in enumerate(example.labels):
            boxes[label].append((example, row))
    most = _SHEET_COLUMNS * max(1, _SHEET_ROWS // max(len(data.labels), 1))
    return {own: boxes[own][:: math.ceil(len(boxes[own]) / most) or 1] for own in data.labels}
