"""Pictures of detections and of labels."""

import io
import math
import zlib
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFont

from brfkit.arrays import Floats
from brfkit.datasets.dataset import Dataset, Example
from brfkit.files import write_atomically
from brfkit.images import ImageSource, read_image
from brfkit.runtime.detector import Detections
from brfkit.text import printable

_TILE, _CAPTION, _SHEET_COLUMNS, _SHEET_ROWS = 96, 22, 12, 6
_TILE_CONTEXT, _LEAST_SHOWN = 1.4, 8
_BEYOND_THE_IMAGE = "#e6e8eb"

Outline = tuple[Floats, str, int]
"""A box, its colour, and the width of its line."""


def draw_detections(image: ImageSource, found: Detections) -> Image.Image:
    """A colour copy of the image with each box, label and score drawn on it."""
    picture = Image.fromarray(read_image(image)).convert("RGB")
    pen = ImageDraw.Draw(picture)
    line = max(2, round(min(picture.size) / 300))
    font = ImageFont.load_default(size=6 * line)
    for box, score, label in reversed(list(found)):
        colour = ImageColor.getrgb(f"hsl({zlib.crc32(label.encode()) % 360}, 100%, 60%)")
        pen.rectangle(box, outline=colour, width=line)
        caption = f"{printable(label)} {score:.2f}"
        corner = max(box[0], 0), max(box[1] - 7 * line, 0)
        pen.rectangle(pen.textbbox(corner, caption, font), fill=colour)
        pen.text(corner, caption, fill="black", font=font)
    return picture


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


def close_up(
    image: ImageSource, box: Floats, context: float, side: int, outlines: Iterable[Outline]
) -> Image.Image:
    """The square around a box, `context` times its longer side, as a picture of `side` pixels."""
    extent = context * max(*(box[2:] - box[:2]), _LEAST_SHOWN)
    corner = (box[:2] + box[2:] - extent) / 2
    picture = Image.fromarray(read_image(image)).transform(
        (side, side),
        Image.Transform.EXTENT,
        [*corner, *(corner + extent)],
        Image.Resampling.BICUBIC,
        fillcolor=_BEYOND_THE_IMAGE,
    )
    picture = picture.convert("RGB")
    pen = ImageDraw.Draw(picture)
    for corners, colour, width in outlines:
        near, far = np.sort(corners.reshape(2, 2) - corner, axis=0) * side / extent
        pen.rectangle([*near, *far], outline=colour, width=width)
    return picture


def save_picture(picture: Image.Image, path: Path) -> None:
    """As JPEG if the name says so, and otherwise as PNG."""
    content = io.BytesIO()
    if path.suffix.lower() in (".jpg", ".jpeg"):
        picture.save(content, "JPEG", quality=90)
    else:
        picture.save(content, "PNG", compress_level=1)
    write_atomically(path, content.getvalue())
