"""The training images, decoded once where memory allows."""

import math
import threading
from collections.abc import Iterable, Mapping, Sequence
from functools import partial

import numpy as np

from brfkit.datasets.dataset import Dataset, Example
from brfkit.media.images import read_image
from brfkit.media.tones import ToneRange
from brfkit.runtime.program import nearest_level, shrink_at
from brfkit.runtime.pyramid import Pyramid
from brfkit.training.geometry import Geometry
from brfkit.training.sampling.scenes import NO_FOLD, Crop, PartialScene, Scene, boxes_of

_CACHE_BYTES = 300 * 2**20
"""Decoding is slow, so images are kept, but only up to a size that any computer can spare."""


class ImageStore:
    """Keeps the first images that fit a fixed budget, and decodes the rest at each use."""

    def __init__(
        self, data: Dataset, channels: int, max_scale: float, tones: ToneRange | None = None
    ) -> None:
        """max_scale: as in `Pyramid`. Finer octaves than it needs are not kept."""
        self.data, self._max_scale = data, max_scale
        self.channels, self.tones = channels, tones
        self._kept: dict[Example, Pyramid] = {}
        self._room = _CACHE_BYTES
        self._lock = threading.Lock()

    @classmethod
    def for_views(
        cls,
        data: Dataset,
        geometries: Iterable[Geometry],
        levels_per_octave: int,
        tones: ToneRange | None = None,
    ) -> ImageStore:
        """A store with the channels and the detail that these views scan."""
        geometries = list(geometries)
        least_shrink = min(own.min_size / own.frame.window.box_side for own in geometries)
        shrink = shrink_at(nearest_level(least_shrink, levels_per_octave), levels_per_octave)
        return cls(data, max(own.frame.window.channels for own in geometries), 1 / shrink, tones)

    @property
    def keeps_all(self) -> bool:
        """Whether every image fits the budget, and so is decoded only once."""
        pixels = sum(example.size[0] * example.size[1] for example in self.data)
        shrink = 2 ** max(math.floor(-math.log2(self._max_scale)), 0)
        return bool(4 / 3 * self.channels * pixels / shrink**2 <= _CACHE_BYTES)

    def pyramid(self, example: Example) -> Pyramid:
        pyramid = self._kept.get(example)
        if pyramid is None:
            pyramid = Pyramid.of(
                read_image(example.image, self.tones), self.channels, self._max_scale
            )
            with self._lock:
                if example not in self._kept and pyramid.nbytes <= self._room:
                    self._kept[example] = pyramid
                    self._room -= pyramid.nbytes
        return pyramid

    def scenes(
        self,
        labels: Sequence[str],
        folds: Sequence[int] = (),
        copies: Mapping[Example, int] | None = None,
    ) -> list[Scene]:
        """Every image, with the boxes of these labels as one class, and its fold if given."""
        scenes = []
        for example, fold in zip(self.data, folds or [NO_FOLD] * len(self.data), strict=True):
            kind = Crop if example.is_crop else PartialScene if example.partial else Scene
            of_others = np.array([label not in labels for label in example.labels], bool)
            scenes.append(
                kind(
                    partial(self.pyramid, example),
                    example.size,
                    *boxes_of(example, labels),
                    fold,
                    example,
                    copies.get(example, 1) if copies else 1,
                    rejected=example.rejected,
                    others=example.boxes[of_others & ~example.ignored],
                )
            )
        return scenes
