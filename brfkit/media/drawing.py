"""Pictures of detections and of labels."""

import math
import zlib
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFont

from brfkit.support.arrays import Bytes, Floats
from brfkit.support.text import printable

_LEAST_SHOWN = 8
_BEYOND_THE_IMAGE = "#e6e8eb"
_LINE_SPACING = 1.2
_font = lru_cache(maxsize=8)(ImageFont.load_default)

type Outline = tuple[Floats, str, int]
"""A box, its colour, and the width of its line."""


def draw_detections(
    pixels: Bytes, corners: Floats, labels: Sequence[str], captions: Sequence[str]
) -> Image.Image:
    """A colour copy of the pixels with (n, 4, 2) outlines, each in the colour of its label."""
    picture = Image.fromarray(pixels).convert("RGB")
    pen = ImageDraw.Draw(picture)
    line = max(2, round(min(picture.size) / 300))
    # The best detections come first, and are drawn last so that they lie on top.
    for points, label, caption in reversed(list(zip(corners, labels, captions, strict=True))):
        hue = zlib.crc32(printable(label).encode()) % 360
        colour = ImageColor.getrgb(f"hsl({hue}, 100%, 60%)")
        # Going on to the second corner again closes the joint at the first.
        pen.line(points[[0, 1, 2, 3, 0, 1]].ravel().tolist(), colour, line, joint="curve")
        x, y = points[points[:, 1].argmin()].tolist()
        place = round(max(x, 0)), round(max(y - 7 * line, 0))
        picture.paste(_caption_picture(printable(caption), colour, 6 * line), place)
    return picture


@lru_cache(maxsize=256)
def _caption_picture(text: str, background: tuple[int, ...], size: int) -> Image.Image:
    """Rendering text is the slowest part of drawing, and the same captions keep coming up."""
    font = _font(size)
    width = math.ceil(font.getlength(text))
    picture = Image.new("RGB", (width, math.ceil(size * _LINE_SPACING)), background)
    ImageDraw.Draw(picture).text((0, 0), text, fill="black", font=font)
    return picture


def close_up(
    whole: Image.Image, box: Floats, context: float, side: int, outlines: Iterable[Outline]
) -> Image.Image:
    """The square around a box, `context` times its longer side, as a picture of `side` pixels."""
    extent = context * max(*(box[2:] - box[:2]), _LEAST_SHOWN)
    corner = (box[:2] + box[2:] - extent) / 2
    picture = whole.transform(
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
