"""Making data in which objects lie at any angle out of data in which they are upright."""

import math

import attrs
import numpy as np
from PIL import Image

from brfkit.datasets.dataset import Dataset, Example
from brfkit.media.images import read_image
from brfkit.media.tones import ToneRange
from brfkit.support.arrays import Bytes, Floats, Rng
from brfkit.support.boxes import areas, box_corners
from brfkit.support.oriented import boxes_around

_OBJECTS, _MOST_COPIES = 2000, 12
"""Each image is copied until there are this many objects, but no more often than this."""
_MEGAPIXELS = 100
"""The copies are kept in memory, so this bounds how many there are."""


def turned_copies(data: Dataset, tones: ToneRange | None, rng: Rng) -> tuple[Dataset, list[int]]:
    """Copies of the images at angles all round the circle, and the image that each is a copy of.

    Each object's outline is its box, turned, from the top left corner clockwise. If there are too
    many images to copy them all, some are left out.
    """
    with_objects = [index for index, example in enumerate(data) if len(example.boxes)]
    megapixels = sum(math.prod(data.examples[index].size) for index in with_objects) / 1e6
    wanted = min(math.ceil(_OBJECTS / sum(data.counts().values())), _MOST_COPIES)
    affordable = _MEGAPIXELS / megapixels
    copies = max(min(wanted, int(affordable)), 1)
    examples, sources = [], []
    for index in with_objects[:: math.ceil(1 / affordable)]:
        example = data.examples[index]
        image = read_image(example.image, tones)
        for degrees in ((np.arange(copies) + rng.random()) * 360 / copies).tolist():
            examples.append(_turned(example, image, degrees))
            sources.append(index)
    empty = [index for index, example in enumerate(data) if not len(example.boxes)]
    examples += [data.examples[index] for index in empty]
    return attrs.evolve(data, examples=examples), sources + empty


def _turned(example: Example, image: Bytes, degrees: float) -> Example:
    """Turned clockwise, on a canvas that holds all of it and has the colour of its edges."""
    edges = np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]])
    fill = tuple(np.atleast_1d(np.median(edges, axis=0)).astype(int).tolist())
    picture = Image.fromarray(image).rotate(
        -degrees, Image.Resampling.BICUBIC, expand=True, fillcolor=fill
    )
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))

    def corners(boxes: Floats) -> Floats:
        from_centre = box_corners(boxes) - np.divide(example.size[::-1], 2)
        return np.asarray(from_centre @ [[cos, sin], [-sin, cos]] + np.divide(picture.size, 2))

    outlines = corners(example.boxes)
    return attrs.evolve(
        example,
        image=np.asarray(picture),
        size=(picture.height, picture.width),
        boxes=boxes_around(outlines),
        outlines=[
            own if area > 0 else None
            for own, area in zip(outlines, areas(example.boxes), strict=True)
        ],
        rejected=boxes_around(corners(example.rejected)),
    )
