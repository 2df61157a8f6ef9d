"""Pictures of detections and of labels."""

import io
import math
import zlib
from pathlib import Path

import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFont

from brfkit.datasets.dataset import Dataset, Example
from brfkit.files import write_atomically
from brfkit.images import ImageSource, read_image
from brfkit.runtime.detector import Detections
from brfkit.text import printable

_TILE, _CAPTION, _SHEET_COLUMNS, _SHEET_ROWS = 96, 22, 12, 6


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
    reach = 0.7 * max(*(box[2:] - box[:2]), 8)
    corner = (box[:2] + box[2:]) / 2 - reach
    picture = Image.fromarray(read_image(example.image)).convert("RGB")
    extent = [*corner, *(corner + 2 * reach)]
    tile = picture.transform(
        (_TILE, _TILE), Image.Transform.EXTENT, extent, Image.Resampling.BILINEAR
    )
    near, far = np.sort(box.reshape(2, 2) - corner, axis=0) * _TILE / (2 * reach)
    ImageDraw.Draw(tile).rectangle(
        [*near, *far], outline="grey" if example.ignored[row] else "lime"
    )
    return tile


def save_picture(picture: Image.Image, path: Path) -> None:
    """As JPEG if the name says so, and otherwise as PNG."""
    content = io.BytesIO()
    if path.suffix.lower() in (".jpg", ".jpeg"):
        picture.save(content, "JPEG", quality=90)
    else:
        picture.save(content, "PNG", compress_level=1)
    write_atomically(path, content.getvalue())
