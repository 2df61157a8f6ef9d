"""Labelled scenes drawn from a seed, for tests that need no data."""

from collections.abc import Callable, Sequence

import numpy as np
from PIL import Image, ImageDraw

from brfkit.datasets.dataset import Dataset
from brfkit.support.arrays import Array, Rng
from brfkit.support.boxes import intersections

_CANVAS = 96
_Pen = ImageDraw.ImageDraw


def _face(pen: _Pen) -> None:
    pen.ellipse((2, 2, 93, 93), fill=255)
    for box in (22, 26, 40, 44), (56, 26, 74, 44), (28, 62, 68, 74):
        pen.ellipse(box, fill=1)


def _right_arrow(pen: _Pen) -> None:
    pen.rectangle((2, 2, 93, 93), fill=1)
    pen.polygon([(10, 38), (48, 38), (48, 12), (88, 48), (48, 84), (48, 58), (10, 58)], fill=255)


def _left_arrow(pen: _Pen) -> None:
    pen.rectangle((2, 2, 93, 93), fill=1)
    pen.polygon([(85, 38), (47, 38), (47, 12), (7, 48), (47, 84), (47, 58), (85, 58)], fill=255)


SHAPES: dict[str, Callable[[_Pen], None]] = {
    "face": _face,
    "left": _left_arrow,
    "right": _right_arrow,
}


def generated_scenes(
    count: int = 20,
    seed: int = 0,
    labels: Sequence[str] = ("face",),
    size: tuple[int, int] = (120, 160),
    object_sizes: tuple[int, int] = (26, 44),
    objects: int = 2,
    aspect: float = 1.0,
) -> Dataset:
    """Grey scenes of (height, width), each with up to `objects` shapes from SHAPES on clutter.

    object_sizes: the range of their heights. aspect: their width over their height.
    """
    rng = np.random.default_rng(seed)
    images, all_boxes, all_labels = [], [], []
    for _ in range(count):
        scene, boxes, names = _clutter(size, rng), np.empty((0, 4)), list[str]()
        for _ in range(20 * objects):
            height = int(rng.integers(*object_sizes, endpoint=True))
            width = round(height * aspect)
            left, top = rng.integers((size[1] - width + 1, size[0] - height + 1)).tolist()
            box = np.array([[left, top, left + width, top + height]], float)
            if len(names) < objects and not intersections(box, boxes).any():
                names.append(labels[int(rng.integers(len(labels)))])
                boxes = np.vstack([boxes, box])
                _paste(scene, names[-1], (left, top), (width, height), rng)
        noisy: Array = np.asarray(scene) + rng.normal(0, 3, size)
        images.append(noisy.clip(0, 255).astype(np.uint8))
        all_boxes.append(boxes)
        all_labels.append(names)
    return Dataset.from_arrays(images, all_boxes, all_labels)


def _clutter(size: tuple[int, int], rng: Rng) -> Image.Image:
    coarse = rng.integers(60, 200, (size[0] // 16 + 2, size[1] // 16 + 2), dtype=np.uint8)
    scene = Image.fromarray(coarse).resize(size[::-1], Image.Resampling.BICUBIC)
    pen = ImageDraw.Draw(scene)
    for index in range(size[0] * size[1] // 1000):
        corner = rng.integers(size[::-1]) - 10
        box = [*corner.tolist(), *(corner + rng.integers(4, 40, 2)).tolist()]
        (pen.ellipse, pen.rectangle, pen.line)[index % 3](box, fill=int(rng.integers(256)))
    return scene


def _paste(
    scene: Image.Image, label: str, corner: tuple[int, int], size: tuple[int, int], rng: Rng
) -> None:
    shape = Image.new("L", (_CANVAS, _CANVAS))
    SHAPES[label](ImageDraw.Draw(shape))
    dark, light = int(rng.integers(10, 80)), int(rng.integers(160, 250))
    toned = shape.point(lambda value: light if value == 255 else dark)
    outline = shape.point(lambda value: 255 * (value > 0))
    smooth = Image.Resampling.BILINEAR
    scene.paste(toned.resize(size, smooth), corner, outline.resize(size, smooth))
