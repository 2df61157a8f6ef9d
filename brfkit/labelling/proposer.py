"""The quick model that proposes boxes, and how it is trained."""

from collections.abc import Mapping
from itertools import chain, zip_longest
from typing import Any

import attrs
import numpy as np

from brfkit.datasets.dataset import Dataset
from brfkit.errors import DataError
from brfkit.labelling.folder import ImageFolder
from brfkit.labelling.proposals import Proposals
from brfkit.labelling.shapes import ImageLabels, Shape
from brfkit.runtime.detector import Detector
from brfkit.support.arrays import Bytes
from brfkit.support.boxes import sides
from brfkit.support.progress import Progress

BOXES_TO_START = 3
_MOST_IMAGES, _MOST_PIXELS, _MOST_BOXES = 40, 100e6, 1500
"""What one training takes, so that its time does not grow with the folder."""
_RECENT_IMAGES = 8
_ROOM_ABOVE = 2.5
"""Proposals may be this many times the size of the largest labelled box."""
_ROOM_FOR_MORE = 8
"""An image shows this many times the boxes of the fullest labelled one, at most. A threshold that
was chosen from a handful of boxes can let hundreds through."""


@attrs.frozen(eq=False)
class Proposer:
    """seen: the images that it has learnt from. max_size: as in `Detector.detect`.

    most_likely: how many proposals on one image may count as likely.
    """

    detector: Detector
    seen: frozenset[int]
    max_size: float
    most_likely: int

    @classmethod
    def trained(
        cls,
        folder: ImageFolder,
        labelled: Mapping[int, ImageLabels],
        threads: int | None,
        progress: Progress,
    ) -> "Proposer":
        """labelled: the most recently changed image last."""
        examples, pixel_count, box_count = {}, 0, 0
        for index in _most_useful_first(labelled):
            try:
                pixels = folder.pixels(index)
            except DataError:
                continue
            examples[index] = labelled[index].example(pixels, (pixels.shape[0], pixels.shape[1]))
            pixel_count += pixels.shape[0] * pixels.shape[1]
            box_count += len(examples[index].boxes)
            if (
                len(examples) == _MOST_IMAGES
                or pixel_count > _MOST_PIXELS
                or box_count > _MOST_BOXES
            ):
                break
        data = Dataset.of(examples[index] for index in sorted(examples))
        detector = train_model(data, _quick_spec(box_count), threads, progress)
        largest = max(sides(each.boxes[~each.ignored]).min(axis=1).max(initial=0) for each in data)
        least = max(view.min_size for view in detector.views)
        max_size = max(_ROOM_ABOVE * float(largest), least)
        most_likely = _ROOM_FOR_MORE * max(len(each.boxes) for each in data)
        return cls(detector, frozenset(examples), max_size, most_likely)

    def propose(self, pixels: Bytes, threads: int | None) -> Proposals:
        found = self.detector.detect(pixels, 0, max_size=self.max_size, threads=threads)
        size = pixels.shape[0], pixels.shape[1]
        return Proposals.of(found, self.detector.thresholds, size).with_few_likely(self.most_likely)


def train_model(
    data: Dataset, spec: dict[str, Any], threads: int | None, progress: Progress
) -> Detector:
    """`brfkit.train`, which takes long enough to import that the page should open first."""
    from brfkit.training.train import train

    return train(data, spec, threads=threads, progress=progress)


def warm_up(progress: Progress) -> None:
    """Train and run a tiny model, so that the first real one does not wait for the compiler."""
    pixels = np.random.default_rng(0).integers(0, 90, (96, 160, 3), np.uint8)
    corners = [(10, 12), (60, 50), (115, 20)]
    for x, y in corners:
        pixels[y + 3 : y + 21, x + 3 : x + 21] += 150
    shapes = tuple(Shape("object", "square", (x, y, x + 24, y + 24)) for x, y in corners)
    data = Dataset.of([ImageLabels(shapes).example(pixels, (96, 160))])
    spec = _quick_spec(0) | {"samples": {"positives": 100, "negatives": 100}}
    detector = train_model(data, spec, 1, progress)
    for image in pixels, pixels[:, :, 0]:
        detector.detect(image, 0)


def _quick_spec(boxes: int) -> dict[str, Any]:
    """The first model must come at once. Later ones replace one that works, and can take longer."""
    samples = int(np.clip(40 * boxes, 600, 2000))
    return {
        "learner": {"rows": samples, "candidates": 128},
        "booster": {"learners": samples // 4},
        "bootstrap": {"rounds": 2},
        "verifier": {"name": "none"},
        "samples": {
            "positives": samples,
            "negatives": samples,
            "degraded": 0.2,
            "mining_megapixels": samples / 70,
        },
        "scan": {"levels_per_octave": 3},
        "validation": {"share": 0.5},
    }


def _most_useful_first(labelled: Mapping[int, ImageLabels]) -> list[int]:
    """The latest corrections, and images that show each class in turn, in a random order."""
    latest = list(labelled)[::-1][:_RECENT_IMAGES]
    by_class: dict[str, list[int]] = {}
    for index in np.random.default_rng(0).permutation(sorted(labelled)).tolist():
        for label in list(labelled[index].counts()) or [""]:
            by_class.setdefault(label, []).append(index)
    in_turn = chain.from_iterable(zip_longest(latest, *by_class.values()))
    return list(dict.fromkeys(index for index in in_turn if index is not None))
