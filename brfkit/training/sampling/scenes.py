"""Training images, decoded once where memory allows, as seen by one label."""

import threading
from collections.abc import Callable, Sequence
from functools import partial

import attrs
import numpy as np

from brfkit.datasets.dataset import Example
from brfkit.media.images import read_pixels
from brfkit.runtime.pyramid import Pyramid, nearest_level, shrink_at
from brfkit.support.arrays import Floats
from brfkit.training.window_choice import Geometry

_CACHE_BYTES = 300 * 2**20


@attrs.frozen(eq=False)
class Scene:
    """An image with one label's boxes: the `objects` to learn, and the regions to keep out of.

    `fold` numbers the group of images that are held out together. Those of -1 never are.
    `is_new` marks the images that a finished detector is being refined on.
    """

    pyramid: Callable[[], Pyramid]
    size: tuple[int, int]
    objects: Floats
    ignored: Floats
    is_crop: bool = False
    fold: int = -1
    is_new: bool = False

    @property
    def megapixels(self) -> float:
        return self.size[0] * self.size[1] / 1e6

    @property
    def is_background(self) -> bool:
        return not len(self.objects) and not len(self.ignored)


def field_of(scenes: Sequence[Scene]) -> list[Scene]:
    """The new scenes that can show a false positive."""
    return [scene for scene in scenes if scene.is_new and not scene.is_crop]


class ImageStore:
    """Keeps the first images that fit a fixed budget, and decodes the rest at each use."""

    def __init__(self, geometries: Sequence[Geometry], levels_per_octave: int) -> None:
        windows = [geometry.frame.window for geometry in geometries]
        self._channels = max(window.channels for window in windows)
        finest = min(
            nearest_level(geometry.min_size / window.box_side, levels_per_octave)
            for geometry, window in zip(geometries, windows, strict=True)
        )
        self._max_scale = 1 / shrink_at(finest, levels_per_octave)
        self._kept: dict[Example, Pyramid] = {}
        self._room = _CACHE_BYTES
        self._lock = threading.Lock()

    def scene(
        self, example: Example, label: str, geometry: Geometry, is_new: bool = False
    ) -> Scene:
        """Boxes that the window cannot reach become ignore regions."""
        objects, ignored = example.boxes_of(label)
        if len(objects) and not (reached := geometry.reaches(objects)).all():
            objects, ignored = objects[reached], np.vstack([ignored, objects[~reached]])
        load = partial(self._pyramid, example)
        return Scene(load, example.size, objects, ignored, example.is_crop, is_new=is_new)

    def _pyramid(self, example: Example) -> Pyramid:
        pyramid = self._kept.get(example)
        if pyramid is None:
            pyramid = Pyramid(read_pixels(example.image, self._channels), self._max_scale)
            with self._lock:
                if pyramid.nbytes <= self._room:
                    self._kept[example] = pyramid
                    self._room -= pyramid.nbytes
        return pyramid
