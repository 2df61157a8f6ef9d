"""The detector that users hold."""

import json
import math
import numbers
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import attrs
import numpy as np
from numpy.typing import ArrayLike

from brfkit.arrays import Array, Floats, frozen_copy
from brfkit.errors import SpecError
from brfkit.images import ImageSource, read_pixels
from brfkit.parallel import thread_count
from brfkit.runtime.head import Head
from brfkit.runtime.model_file import read_model, write_model
from brfkit.runtime.pyramid import Pyramid
from brfkit.runtime.search import Hits, boxes_at, search
from brfkit.runtime.suffixes import check_model_suffix
from brfkit.runtime.suppression import suppress
from brfkit.settings import ScanSettings


@attrs.frozen(eq=False)
class Detections:
    """What was found in one image, best first.

    boxes: float (n, 4) x1, y1, x2, y2, far edge exclusive. A box sticks out of the image where
        the object seems to.
    scores: (n,) in 0..1. labels: (n,) class names.
    """

    boxes: Floats
    scores: Floats
    labels: Array

    def __len__(self) -> int:
        return len(self.scores)

    def __iter__(self) -> Iterator[tuple[list[float], float, str]]:
        """(box, score, label) for each detection."""
        return zip(self.boxes.tolist(), self.scores.tolist(), self.labels.tolist(), strict=True)

    def select(self, which: Array) -> "Detections":
        """The detections picked by a mask or by indices."""
        return Detections(self.boxes[which], self.scores[which], self.labels[which])


def _as_fingerprints(values: ArrayLike) -> Array:
    return frozen_copy(values, np.uint32)


@attrs.frozen(eq=False, repr=False)
class Detector:
    """A trained model. It never changes, so threads can share it.

    `fingerprints` are checksums of the training images, by which `refine` knows them again.
    """

    heads: tuple[Head, ...]
    scan: ScanSettings
    record_json: str = "{}"
    fingerprints: Array = attrs.field(default=(), converter=_as_fingerprints)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), attrs.astuple(self, recurse=False)

    def __repr__(self) -> str:
        return f"<Detector for {', '.join(self.labels)}>"

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(head.label for head in self.heads)

    @property
    def thresholds(self) -> dict[str, float]:
        """The stored operating point of each label."""
        return {head.label: head.calibration.threshold for head in self.heads}

    @property
    def record(self) -> dict[str, Any]:
        """How it was made: `spec`, `seed`, `plugins` and `training`. A copy."""
        return dict(json.loads(self.record_json))

    @property
    def channels(self) -> int:
        return max(head.frame.window.channels for head in self.heads)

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
        hits = self.search(image, min_size, max_size, threads)
        parts = []
        for head, found in zip(self.heads, hits, strict=True):
            boxes, totals = objects_among(found, head, self.scan)
            scores = head.calibration.scores(totals)
            wanted = scores >= (head.calibration.threshold if threshold is None else threshold)
            parts.append((boxes[wanted], scores[wanted], np.full(wanted.sum(), head.label)))
        joined = Detections(*(np.concatenate(column) for column in zip(*parts, strict=True)))
        return joined.select(np.argsort(-joined.scores, kind="stable"))

    def search(
        self,
        image: ImageSource,
        min_size: float | None = None,
        max_size: float | None = None,
        threads: int | None = None,
    ) -> list[Hits]:
        """Each head's surviving windows before suppression, with the cost of the scan."""
        self.check_sizes(min_size, max_size)
        pyramid = Pyramid(read_pixels(image, self.channels))
        levels = self.scan.levels_per_octave
        return search(pyramid, self.heads, levels, min_size, max_size, thread_count(threads))

    def check_threshold(self, threshold: float | None) -> None:
        _check_number("threshold", threshold, 0, 1)

    def check_sizes(self, min_size: float | None, max_size: float | None) -> None:
        """Raise SpecError unless this is a range of object sizes that can be searched."""
        _check_number("min_size", min_size, 1, 1e9)
        _check_number("max_size", max_size, min_size or 1, math.inf)
        if min_size is None and max_size is not None:
            smallest = min(head.min_size for head in self.heads)
            if max_size < smallest:
                raise SpecError(
                    f"max_size: {max_size:g} is below this model's default min_size of "
                    f"{smallest:.0f}. Give min_size too."
                )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as one file. An existing file is replaced only by a complete one."""
        check_model_suffix(Path(path))
        write_model(Path(path), self.heads, self.scan, self.record, self.fingerprints)

    @classmethod
    def read(cls, path: Path) -> "Detector":
        """Open what `save` wrote. `brfkit.load` opens other formats too."""
        heads, scan, record, fingerprints = read_model(path)
        return cls(heads, scan, json.dumps(record), fingerprints)


def objects_among(hits: Hits, head: Head, scan: ScanSettings) -> tuple[Floats, Floats]:
    """Boxes and totals after suppression, best first."""
    boxes = boxes_at(hits.places, head.frame.window, scan.levels_per_octave, hits.shifts)
    kept, voted = suppress(boxes, hits.totals, scan)
    return voted, hits.totals[kept]


def _check_number(name: str, value: Any, low: float, high: float) -> None:
    if value is not None and not (isinstance(value, numbers.Real) and low <= float(value) <= high):
        limit = f" up to {high:g}" if high < 1e9 else ""
        raise SpecError(f"{name}: expected a number from {low:g}{limit}, got {value!r}.")
