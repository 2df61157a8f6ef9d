"""Screens of small icons that differ only in their glyphs."""

import numpy as np
from PIL import Image, ImageDraw

from brfkit import Dataset, Example

SIDE = 24


def _icon(glyph):
    large = Image.new("L", (4 * SIDE, 4 * SIDE), 235)
    pen, rng = ImageDraw.Draw(large), np.random.default_rng(glyph)
    pen.rounded_rectangle((0, 0, 95, 95), 16, fill=90)
    pen.line(rng.integers(18, 78, 12).tolist(), fill=255, width=7)
    return large.resize((SIDE, SIDE), Image.Resampling.LANCZOS)


def icon_crop():
    return Example(np.asarray(_icon(0)), (SIDE, SIDE), [0, 0, SIDE, SIDE], ["icon"])


def screens(count, seed, wanted=4):
    """Each has 24 icons, of which `wanted` are the one of `icon_crop`."""
    rng, examples = np.random.default_rng(seed), []
    for _ in range(count):
        screen, boxes = Image.new("L", (300, 200), 235), []
        for index, place in enumerate(rng.permutation(24)):
            left, top = (np.multiply(divmod(place, 4), 50) + rng.integers(2, 24, 2)).tolist()
            screen.paste(_icon(0 if index < wanted else rng.integers(1, 12)), (left, top))
            boxes += [[left, top, left + SIDE, top + SIDE]] * (index < wanted)
        examples.append(Example(np.asarray(screen), (200, 300), boxes, ["icon"] * wanted))
    return Dataset.of(examples)
