"""Training images as one class, or one of its views, sees them."""

from collections.abc import Callable, Sequence
from typing import Any

import attrs
import numpy as np

from brfkit.datasets.dataset import Example
from brfkit.evaluation.matching import FALSE_ALARM, IGNORED, match
from brfkit.model.view import MAX_ENLARGEMENT
from brfkit.runtime.pyramid import Pyramid
from brfkit.support.arrays import Array, Floats, Mask
from brfkit.support.boxes import best_similarity, iou, share_inside
from brfkit.training.geometry import Geometry, learnt_by

NO_FOLD = -1
"""The fold of images that are never held out."""

_NO_BOXES = np.empty((0, 4))
_ON_DOUBTFUL = 0.4
"""From this IoU with a doubtful box, a window may show an object, and so is not mined."""
_CROP_SIZES = 0.85, 1.2
"""A crop is scanned between these multiples of its own size, where a window can match it."""


@attrs.frozen(eq=False)
class Scene:
    """An image with one class's boxes: the `objects`, and the `ignored` regions, never mined.

    pyramid: gives the decoded image. size: its (height, width).
    fold: which fold it is in. The images of a fold are held out of training together.
    example: where it came from, or None if training made it up.
    copies: how many of the images are near-duplicates of it, itself included.
    rejected: boxes that a person said hold no object. others: the objects of other classes.
    doubtful: boxes that may be unlabelled objects. Unlike ignore regions, their parts are mined.
    """

    pyramid: Callable[[], Pyramid]
    size: tuple[int, int]
    objects: Floats
    ignored: Floats
    fold: int = NO_FOLD
    example: Example | None = None
    copies: int = 1
    rejected: Floats = attrs.field(default=_NO_BOXES, kw_only=True)
    others: Floats = attrs.field(default=_NO_BOXES, kw_only=True)
    doubtful: Floats = attrs.field(default=_NO_BOXES, kw_only=True)

    @property
    def megapixels(self) -> float:
        return self.size[0] * self.size[1] / 1e6

    @property
    def background_megapixels(self) -> float:
        """The area in which a detection could be a false alarm."""
        return self.megapixels

    @property
    def is_empty(self) -> bool:
        return not (len(self.objects) or len(self.ignored) or len(self.doubtful))

    def labels_cover(self, boxes: Floats) -> Mask:
        """Which of these boxes lie where no object can have been left unlabelled."""
        if not len(self.doubtful):
            return np.ones(len(boxes), bool)
        return np.asarray(best_similarity(boxes, self.doubtful, iou) < _ON_DOUBTFUL)

    def are_unaccounted(self, boxes: Floats) -> Mask:
        """Which of these boxes are clear of everything that a person has marked."""
        apart = best_similarity(boxes, self.objects, iou) < 0.3
        apart &= best_similarity(boxes, self.ignored, share_inside) < 0.5
        return np.asarray(apart & ~self._are_judged(boxes))

    def size_range(self, geometries: Sequence[Geometry]) -> tuple[float | None, float | None]:
        """The `min_size` and `max_size` with which to validate on it."""
        return None, None

    def outcomes(self, boxes: Floats) -> Array:
        """What `match` makes of these detections, best first, at an IoU of 0.5."""
        outcomes = match(boxes, self.objects, self.ignored, [0.5])[0]
        return np.where((outcomes == FALSE_ALARM) & ~self.labels_cover(boxes), IGNORED, outcomes)

    def _are_judged(self, boxes: Floats) -> Mask:
        """Those that match a box of any kind, and those that lie mostly inside an object's."""
        judged = np.vstack([self.objects, self.others, self.rejected])
        inside = best_similarity(boxes, self.objects, share_inside) > 0.5
        return np.asarray(inside | (best_similarity(boxes, judged, iou) > 0.5))


@attrs.frozen(eq=False)
class Crop(Scene):
    """An image that one box fills. It shows an object, and says nothing about backgrounds."""

    @property
    def background_megapixels(self) -> float:
        return 0

    def size_range(self, geometries: Sequence[Geometry]) -> tuple[float | None, float | None]:
        learning = np.flatnonzero(learnt_by(geometries, self.objects)).tolist()
        if not learning:
            return None, None
        sizes = [geometries[index].sizes(self.objects).item() for index in learning]
        least = max(1, *(own.frame.window.box_side / MAX_ENLARGEMENT for own in geometries))
        return max(_CROP_SIZES[0] * min(sizes), least), max(_CROP_SIZES[1] * max(sizes), least)

    def outcomes(self, boxes: Floats) -> Array:
        outcomes = super().outcomes(boxes)
        return np.where(outcomes == FALSE_ALARM, IGNORED, outcomes)


@attrs.frozen(eq=False)
class PartialScene(Scene):
    """An image whose boxes are right, and which may hold more objects anywhere else."""

    @property
    def background_megapixels(self) -> float:
        return 0

    @property
    def is_empty(self) -> bool:
        return False

    def labels_cover(self, boxes: Floats) -> Mask:
        return self._are_judged(boxes)

    def presuming(self, objects: Floats = _NO_BOXES, doubtful: Floats = _NO_BOXES) -> Scene:
        """A scene with these further objects and doubtful boxes, and background elsewhere."""
        more: dict[str, Any] = {
            "objects": np.vstack([self.objects, objects]),
            "doubtful": doubtful,
        }
        return Scene(**attrs.asdict(self, recurse=False) | more)


def boxes_of(example: Example, labels: Sequence[str]) -> tuple[Floats, Floats]:
    """The objects, and the ignore regions, of all these labels."""
    if len(labels) == 1:
        return example.boxes_of(labels[0])
    objects, ignored = zip(*map(example.boxes_of, labels), strict=True)
    return np.concatenate(objects), np.concatenate(ignored)


def count_objects(scenes: Sequence[Scene]) -> int:
    return sum(len(scene.objects) for scene in scenes)


def only_crops(scenes: Sequence[Scene]) -> bool:
    """Whether no object is seen in its surroundings."""
    return all(isinstance(scene, Crop) for scene in scenes if len(scene.objects))


def scenes_by_view(scenes: Sequence[Scene], geometries: Sequence[Geometry]) -> list[list[Scene]]:
    """The scenes as each view sees them: objects that it does not learn are ignore regions."""
    by_view = [list(scenes) for _ in geometries]
    learnt = learnt_by(geometries, np.concatenate([_NO_BOXES, *(own.objects for own in scenes)]))
    counts = [len(scene.objects) for scene in scenes]
    owners, ends = np.repeat(np.arange(len(scenes)), counts), np.cumsum(counts)
    for seen, by_this_view in zip(by_view, learnt, strict=True):
        for index in np.unique(owners[~by_this_view]).tolist():
            scene, own = scenes[index], by_this_view[ends[index] - counts[index] : ends[index]]
            ignored = np.vstack([scene.ignored, scene.objects[~own]])
            seen[index] = attrs.evolve(scene, objects=scene.objects[own], ignored=ignored)
    return by_view
