"""Collecting windows from scenes: at random, or those that a cascade gets wrong."""

import math
import os
from collections.abc import Iterator, Sequence
from contextlib import closing

import attrs
import numpy as np

from brfkit.arrays import Array, Bytes, Floats, Mask, Rng
from brfkit.boxes import best_similarity, iou, share_inside
from brfkit.cascade import Cascade
from brfkit.parallel import ordered_map
from brfkit.progress import Progress
from brfkit.runtime.head import Head
from brfkit.runtime.pyramid import shrink_at
from brfkit.runtime.search import boxes_at, grids, pixels_under, search
from brfkit.spec import Spec
from brfkit.training.mosaics import is_tile, mosaics
from brfkit.training.positives import GREY_SHARE
from brfkit.training.samples import Samples
from brfkit.training.scenes import Scene
from brfkit.training.window_choice import Geometry

_SPREAD = float(os.environ.get("SPREAD", 2))
"""A scene gives at most this many times its share of the quota, so that many take part."""
_POSITIVES_AN_OBJECT = 5
_WINDOWS_AN_OBJECT = 1000
_TOP = float(os.environ.get("TOP", 4))


@attrs.frozen(eq=False)
class Mined:
    """What one mining found, how far it looked, and why it stopped."""

    negatives: Samples
    positives: Samples
    images: int
    stopped: str


@attrs.frozen
class Miner:
    """Scans scenes in a random order until it has enough, or reaches its bound."""

    scenes: Sequence[Scene]
    geometry: Geometry
    spec: Spec
    threads: int
    progress: Progress

    def mine(
        self, cascade: Cascade | None, count: int, rng: Rng, positives: bool = False
    ) -> Mined:
        """Up to `count` negatives that survive `cascade`; with None, any windows.

        With `positives`, also the best detections that overlap an object.
        """
        geometry, frame = self.geometry, self.geometry.frame
        scenes = [s for s in self.scenes if not s.is_crop and not is_tile(s, geometry)]
        scenes += mosaics(self.scenes, geometry, rng, crops=True)
        scenes = [scenes[index] for index in rng.permutation(len(scenes))]
        head = None if cascade is None else Head("", frame, cascade, geometry.min_size)
        budget = self.spec.samples.mining_megapixels
        rate = _SPREAD * count / min(sum(scene.megapixels for scene in scenes) or 1, budget)
        seed = int(rng.integers(2**63))

        def visit(index: int) -> tuple[list[Bytes], list[Bytes]]:
            quota = min(math.ceil(rate * scenes[index].megapixels), count)
            return self._visit(scenes[index], head, quota, positives, (seed, index))

        found_positives: list[Bytes] = []
        images, stopped = 0, "scanned every image"

        def negatives() -> Iterator[Bytes]:
            nonlocal images, stopped
            found, megapixels = 0, 0.0
            with closing(ordered_map(visit, range(len(scenes)), self.threads)) as visits:
                for wrong, right in self.progress.track(visits, "Mining", len(scenes)):
                    found, megapixels = found + len(wrong), megapixels + scenes[images].megapixels
                    images += 1
                    found_positives.extend(right[: count - len(found_positives)])
                    if found >= count:
                        stopped = "found enough"
                    yield from wrong
                    if megapixels >= budget and images < len(scenes):
                        stopped = f"reached the bound of {budget:g} megapixels"
                        return

        wrong = Samples.from_patches(frame, negatives(), count)
        right = Samples.from_patches(frame, found_positives, len(found_positives))
        return Mined(wrong, right, images, stopped)

    def _visit(
        self, scene: Scene, head: Head | None, quota: int, positives: bool, seed: tuple[int, int]
    ) -> tuple[list[Bytes], list[Bytes]]:
        frame, levels = self.geometry.frame, self.spec.scan.levels_per_octave
        pyramid, rng = scene.pyramid(), np.random.default_rng(seed)
        if frame.window.channels > 1 and rng.random() < GREY_SHARE:
            pyramid = pyramid.without_colour()
        if head is None:
            places = self._random_places(scene, 4 * quota, rng)
        else:
            (hits,) = search(pyramid, [head], levels)
            enough = int(_TOP * quota) + _WINDOWS_AN_OBJECT * len(scene.objects)
            places = hits.places[_highest(hits.totals, enough)]
        boxes = boxes_at(places, frame.window, levels)
        clear, on_object = self._judge(boxes, scene)
        # A random few of the worst: the very worst are mostly one spot, a cell apart.
        wrong = rng.permutation(places[clear][: int(_TOP * quota)])[:quota]
        right = places[on_object][: _POSITIVES_AN_OBJECT * len(scene.objects) * positives]

        def cut(chosen: Array) -> list[Bytes]:
            block = frame.window.rows, frame.window.columns
            return [
                pixels_under(pyramid, frame, shrink_at(level, levels), row, column, *block)
                for level, row, column in chosen.tolist()
            ]

        return cut(wrong), cut(right)

    def _judge(self, boxes: Floats, scene: Scene) -> tuple[Mask, Mask]:
        """Which boxes are certainly wrong, and which overlap an object."""
        limit = self.spec.samples.overlap
        on_object = best_similarity(boxes, scene.objects, iou) > limit
        in_doubt = best_similarity(boxes, scene.ignored, iou) > min(limit, 0.3)
        in_doubt |= best_similarity(boxes, scene.ignored, share_inside) >= 0.5
        return ~on_object & ~in_doubt, on_object

    def _random_places(self, scene: Scene, count: int, rng: Rng) -> Array:
        window, levels = self.geometry.frame.window, self.spec.scan.levels_per_octave
        found = grids(window, scene.size, levels, self.geometry.min_size)
        if not found:
            return np.empty((0, 3), np.int64)
        starts = np.array([(grid.level, grid.rows.start, grid.columns.start) for grid in found])
        spans = np.array([(1, len(grid.rows), len(grid.columns)) for grid in found])
        windows = spans.prod(axis=1)
        chosen = rng.choice(len(found), min(count, windows.sum()), p=windows / windows.sum())
        return starts[chosen] + rng.integers(spans[chosen])  # type: ignore[no-any-return]


def _highest(values: Floats, count: int) -> Array:
    """The indices of about the `count` highest values, highest first."""
    least = np.partition(values, -count)[-count] if count < len(values) else -np.inf
    indices = np.flatnonzero(values >= least)
    return indices[np.argsort(-values[indices], kind="stable")]
