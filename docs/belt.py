"""Generated photographs of bolts and nuts on a belt, for the README's picture and the recipes."""

import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageFilter

import brfkit
from brfkit.support.oriented import rectangle_corners

HEIGHT, WIDTH = 300, 400
_CANVAS = 240
"""The side of the square on which a part is drawn, before it is turned and reduced."""


def belt_scenes(count: int, seed: int) -> brfkit.Dataset:
    """RGB images, in which each part has its oriented box as its outline."""
    rng = np.random.default_rng(seed)
    return brfkit.Dataset.of(_scene(rng) for _ in range(count))


def _scene(rng: np.random.Generator) -> brfkit.Example:
    scene, covered = _belt(rng), np.zeros((HEIGHT, WIDTH), bool)
    boxes, labels, outlines = [], [], []
    for _ in range(36):
        label, side = str(rng.choice(["bolt", "bolt", "nut"])), int(rng.integers(80, 105))
        left, top = rng.integers((WIDTH - side, HEIGHT - side)).tolist()
        angle, drawn = rng.uniform(0, 360), _bolt(rng) if label == "bolt" else _nut(rng)
        part = drawn.rotate(-angle, Image.Resampling.BICUBIC).resize((side, side))
        halo = part.getchannel("A").filter(ImageFilter.GaussianBlur(2))
        place = covered[top : top + side, left : left + side]
        if (place & (np.asarray(halo) > 0)).any():
            continue
        place |= np.asarray(halo) > 0
        scene.paste("#0b0f10", (left + 2, top + 3), halo.point(lambda value: value * 0.7))
        scene.paste(part, (left, top), part)
        x1, y1, x2, y2 = drawn.getbbox()
        sides = np.array([x2 - x1, y2 - y1]) * side / _CANVAS
        (corners,) = rectangle_corners(np.array([[left + side / 2, top + side / 2, *sides, angle]]))
        boxes.append(np.add(part.getbbox(), (left, top, left, top)))
        labels.append(label)
        outlines.append(corners)
    pixels = (np.asarray(scene) + rng.normal(0, 3, (HEIGHT, WIDTH, 1))).clip(0, 255)
    return brfkit.Example(
        pixels.astype(np.uint8), (HEIGHT, WIDTH), boxes, labels, outlines=outlines
    )


def _belt(rng: np.random.Generator) -> Image.Image:
    """Ribbed rubber under uneven light, with scratches."""
    light = Image.fromarray(rng.integers(50, 95, (4, 5), np.uint8))
    tones = np.asarray(light.resize((WIDTH, HEIGHT), Image.Resampling.BICUBIC))
    ribs = 1 + 0.08 * np.sin(np.arange(WIDTH) / 2.5 + rng.uniform(0, 7))
    belt = Image.fromarray(((tones * ribs)[..., None] * (0.75, 1, 0.95)).astype(np.uint8))
    pen = ImageDraw.Draw(belt, "RGBA")
    for start in rng.uniform(0, (WIDTH, HEIGHT), (12, 2)):
        pen.line([*start, *(start + rng.normal(0, 25, 2))], (200, 200, 200, 50))
    return belt


def _bolt(rng: np.random.Generator) -> Image.Image:
    part = Image.new("RGBA", (_CANVAS, _CANVAS))
    pen, margin = ImageDraw.Draw(part), int(rng.integers(12, 45))
    for y in range(-16, 17):
        pen.line((margin, 120 + y, _CANVAS - margin, 120 + y), (235 - y * y // 2,) * 3)
    for x in range(margin + 65, _CANVAS - margin - 4, 10):
        pen.line((x, 104, x + 4, 136), (75, 75, 75), 3)
    for top, bottom, tone in (88, 104, 215), (104, 136, 175), (136, 152, 120):
        pen.rectangle((margin, top, margin + 28, bottom), (tone,) * 3)
    return _tinted(part, rng)


def _nut(rng: np.random.Generator) -> Image.Image:
    part = Image.new("RGBA", (_CANVAS, _CANVAS))
    pen = ImageDraw.Draw(part)
    pen.regular_polygon((120, 120, 48), 6, fill=(150,) * 3)
    for radius, colour in (39, (215,) * 3), (25, (95,) * 3), (19, (0,) * 4):
        pen.circle((120, 120), radius, colour)
    return _tinted(part, rng)


def _tinted(part: Image.Image, rng: np.random.Generator) -> Image.Image:
    metal = str(rng.choice(["#f4f6ff", "#c9ced6", "#f2d58a"]))
    return ImageChops.multiply(part, Image.new("RGBA", part.size, metal))
