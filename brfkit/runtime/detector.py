"""The detector that users hold."""

import math
import numbers
import os
from pathlib import Path
from typing import Any, NamedTuple

import attrs
import numpy as np

from brfkit.errors import SpecError
from brfkit.media.images import ImageSource, read_pixels
from brfkit.model.model import Model
from brfkit.model.model_file import read_model, write_model
from brfkit.parts.suffixes import check_model_suffix
from brfkit.runtime.detections import Detections
from brfkit.runtime.pyramid import Pyramid
from brfkit.runtime.search import Hits, boxes_at, search
from brfkit.runtime.suppression import suppress
from brfkit.support.arrays import Array, Floats
from brfkit.support.parallel import thread_count


class Findings(NamedTuple):
    """Every detection in one image, best first, with what training and studies need of it.

    class_ids: (n,) indices into the labels. raw_scores: (n,) the scores before calibration.
    windows, lookups: how many windows were scanned, and the table look-ups that they needed.
    """

    boxes: Floats
    class_ids: Array
    raw_scores: Floats
    scores: Floats
    windows: int
    lookups: int


@attrs.frozen(eq=False, repr=False)
class Detector(Model):
    """A trained model, ready to run. It never changes, so threads can share it."""

    def __repr__(self) -> str:
        return f"<Detector for {', '.join(self.labels)}>"

    def detect(
        self,
        image: ImageSource,
        threshold: float | None = None,
        min_size: float | None = None,
        max_size: float | None = None,
        threads: int | None = None,
    ) -> Detections:
        """Find objects in a path, a Pillow image, or an array (H x W grey, or H x W x 3 RGB).

        threshold: the least score. None is the stored operating point; 0 keeps all survivors.
        min_size, max_size: the object's shorter side in pixels, met to the nearest pyramid level.
        threads: None uses every core, up to 8. Results do not depend on it.
        """
        self.check_threshold(threshold)
        found = self.find(image, min_size, max_size, threads)
        stored = np.array(list(self.thresholds.values()))[found.class_ids]
        everything = Detections(found.boxes, found.scores, np.array(self.labels)[found.class_ids])
        return everything.select(found.scores >= (stored if threshold is None else threshold))

    def find(
        self,
        image: ImageSource | Pyramid,
        min_size: float | None = None,
        max_size: float | None = None,
        threads: int | None = None,
    ) -> Findings:
        """As `detect` with a threshold of 0."""
        hits = self.search(image, min_size, max_size, threads)
        parts, levels = [], self.scan.levels_per_octave
        for index, label in enumerate(self.labels):
            own = [pair for pair in zip(self.views, hits, strict=True) if pair[0].label == label]
            boxes = np.vstack(
                [boxes_at(h.places, v.frame.window, levels, h.shifts) for v, h in own]
            )
            raw_scores = np.concatenate([found.raw_scores for _, found in own])
            kept, voted = suppress(boxes, raw_scores, self.scan)
            scores = self.calibrations[index].scores(raw_scores[kept])
            parts.append((voted, np.full(len(kept), index), raw_scores[kept], scores))
        boxes, class_ids, raw_scores, scores = map(np.concatenate, zip(*parts, strict=True))
        order = np.argsort(-scores, kind="stable")
        costs = sum(found.windows for found in hits), sum(found.lookups for found in hits)
        return Findings(boxes[order], class_ids[order], raw_scores[order], scores[order], *costs)

    def search(
        self,
        image: ImageSource | Pyramid,
        min_size: float | None = None,
        max_size: float | None = None,
        threads: int | None = None,
    ) -> list[Hits]:
        """Each view's surviving windows before suppression, with the cost of the scan."""
        self.check_sizes(min_size, max_size)
        pyramid = (
            image if isinstance(image, Pyramid) else Pyramid(read_pixels(image, self.channels))
        )
        levels = self.scan.levels_per_octave
        return search(pyramid, self.views, levels, min_size, max_size, thread_count(threads))

    def check_threshold(self, threshold: float | None) -> None:
        _check_number("threshold", threshold, 0, 1)

    def check_sizes(self, min_size: float | None, max_size: float | None) -> None:
        """Raise SpecError unless this is a range of object sizes that can be searched."""
        _check_number("min_size", min_size, 1, 1e9)
        _check_number("max_size", max_size, min_size or 1, math.inf)
        if min_size is None and max_size is not None:
            smallest = min(view.min_size for view in self.views)
            if max_size < smallest:
                raise SpecError(
                    f"max_size: {max_size:g} is below this model's default min_size of "
                    f"{smallest:.0f}. Give min_size too."
                )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as one file. An existing file is replaced only by a complete one."""
        check_model_suffix(Path(path))
        write_model(Path(path), self)

    @classmethod
    def read(cls, path: Path) -> "Detector":
        """Open what `save` wrote. `brfkit.load` opens other formats too."""
        return cls(**read_model(path).parts())


def _check_number(name: str, value: Any, low: float, high: float) -> None:
    if value is not None and not (isinstance(value, numbers.Real) and low <= float(value) <= high):
        limit = f" up to {high:g}" if high < 1e9 else ""
        raise SpecError(f"{name}: expected a number from {low:g}{limit}, got {value!r}.")
