"""Pictures of detections and of labels."""

import io
import zlib
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFont

from brfkit.media.images import ImageSource, read_image
from brfkit.support.arrays import Floats
from brfkit.support.files import write_atomically
from brfkit.support.text import printable

_LEAST_SHOWN = 8
_BEYOND_THE_IMAGE = "#e6e8eb"

Outline = tuple[Floats, str, int]
"""A box, its colour, and the width of its line."""


def draw_detections(
    image: ImageSource, found: Iterable[tuple[list[float], float, str]]
) -> Image.Image:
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
