"""Generated negatives, for objects that come without any background or look-alikes.

Each scene is clutter in the objects' own colours, with decoys: copies of an object in which a
part is replaced by a random mark. They teach that the frame of an icon is not the icon.
"""

import math
import string
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from brfkit.runtime.pyramid import Pyramid
from brfkit.support.arrays import Bytes, Rng
from brfkit.support.boxes import centres, sides
from brfkit.training.geometry import Geometry
from brfkit.training.sampling.scenes import Scene
from brfkit.training.sampling.warp import Pose, cut_patch

_SCENES, _PLACES = 10, 4
"""A scene is a grid of this many places each way, each twice the size of an object."""
_OBJECTS = 20
"""At most this many objects lend their colours and become decoys, which bounds the time."""
_MARKS = 60
"""Random shapes in a scene: enough to cover most of it."""
_REPLACED = 0.7
"""The share of each side of a decoy that is replaced."""
_LEAST_CHANGE = 0.6
"""A decoy differs from its object by at least this share of the object's own contrast."""
_LETTERS = list(string.ascii_letters + string.digits + "#%&@?*+=<>")

_Colour = tuple[int, ...]


def generated_backgrounds(scenes: Sequence[Scene], geometry: Geometry, rng: Rng) -> list[Scene]:
    """Empty scenes whose `rejected` boxes are the decoys. They are never held out."""
    window = geometry.frame.window
    zoom = max(geometry.min_size / window.box_side, 1)
    width, height = (math.ceil(side * zoom) for side in (window.box_width, window.box_height))
    boxes = [(scene, box[None]) for scene in scenes for box in scene.objects]
    objects = []
    for scene, box in boxes[:: math.ceil(len(boxes) / _OBJECTS)]:
        pose = Pose(*centres(box)[0].tolist(), *(sides(box)[0] / (width, height)).tolist())
        patch = cut_patch(scene.pyramid(), pose, (window.channels, height, width), reflect=False)
        objects.append(patch.transpose(1, 2, 0))
    return [_scene(objects, rng) for _ in range(_SCENES)]


def _scene(objects: Sequence[Bytes], rng: Rng) -> Scene:
    height, width, channels = objects[0].shape
    size = 2 * _PLACES * height, 2 * _PLACES * width
    palette = np.concatenate([own.reshape(-1, channels) for own in objects])
    palette = palette[rng.integers(len(palette), size=16)]
    palette[8:, 0], palette[12:, 1:] = rng.integers(256, size=8), 128
    coarse = palette[rng.integers(16, size=(rng.choice([1, 1, 4, 16, 64]),) * 2)]
    canvas = _picture(coarse).resize(size[::-1], Image.Resampling.BICUBIC)
    for _ in range(_MARKS):
        corner = rng.random(2) * size[::-1]
        extent = np.multiply((width, height), 2 ** rng.uniform(-2, 1.5, 2))
        colour = tuple(palette[rng.integers(16)].tolist())
        _mark(ImageDraw.Draw(canvas), [*corner.tolist(), *(corner + extent).tolist()], colour, rng)
    decoys = []
    for row, column in np.ndindex(_PLACES, _PLACES):
        if decoy := _decoy(objects[int(rng.integers(len(objects)))], rng):
            left, top = (
                int((2 * at + rng.random()) * by) for at, by in [(column, width), (row, height)]
            )
            canvas.paste(decoy, (left, top))
            decoys.append([left, top, left + width, top + height])
    pyramid = Pyramid(np.atleast_3d(np.asarray(canvas)).transpose(2, 0, 1))
    rejected = np.array(decoys, float).reshape(-1, 4)
    return Scene(lambda: pyramid, size, rejected[:0], rejected[:0], rejected=rejected)


def _decoy(pixels: Bytes, rng: Rng) -> Image.Image | None:
    """The object with its middle replaced, unless that leaves it much as it was."""
    height, width, channels = pixels.shape
    fine = _picture(pixels).resize((4 * width, 4 * height), Image.Resampling.NEAREST)
    box = np.outer((1 - _REPLACED, 1 + _REPLACED), (2 * width, 2 * height)).ravel().tolist()
    colours = pixels.reshape(-1, channels)
    usual = np.median(colours, axis=0)
    ink = colours[np.abs(colours - usual).sum(axis=1).argmax()]
    pen = ImageDraw.Draw(fine)
    pen.rectangle(box, fill=tuple(usual.astype(int).tolist()))
    for _ in range(rng.integers(1, 3)):
        _mark(pen, box, tuple(ink.tolist()), rng)
    decoy = fine.reduce(4)
    change = np.atleast_3d(np.asarray(decoy))[..., 0] - pixels[..., 0].astype(float)
    return decoy if change.std() > _LEAST_CHANGE * pixels[..., 0].std() else None


def _mark(pen: ImageDraw.ImageDraw, box: list[float], colour: _Colour, rng: Rng) -> None:
    """A random shape, scribble or letter within the box."""
    corner, extent = np.array(box[:2]), np.subtract(box[2:], box[:2])
    points = (corner + rng.random((rng.integers(3, 8), 2)) * extent).ravel().tolist()
    stroke, kind = math.ceil(extent.min() * rng.uniform(0.04, 0.2)), rng.integers(6)
    if kind == 0:
        pen.line(points, colour, stroke)
    elif kind == 1:
        pen.polygon(points, colour)
    elif kind < 4:
        inset = extent * rng.uniform(0, 0.25)
        inner = [*(corner + inset).tolist(), *(corner + extent - inset).tolist()]
        shape = pen.ellipse if kind == 2 else pen.rectangle
        shape(inner, colour if rng.random() < 0.5 else None, colour, stroke)
    else:
        font = ImageFont.load_default(max(1.2 * extent.min(), 4))
        middle = tuple((corner + extent / 2).tolist())
        pen.text(middle, rng.choice(_LETTERS), colour, font, "mm", stroke_width=stroke // 4)


def _picture(pixels: Bytes) -> Image.Image:
    """Of (height, width, channels). Pillow only draws on it, so any colour space will do."""
    return Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)
