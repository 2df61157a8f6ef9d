"""The quick model that proposes boxes, and how it is trained."""

from collections.abc import Mapping
from itertools import chain, zip_longest

import attrs
import numpy as np

from brfkit.datasets.dataset import Dataset
from brfkit.errors import DataError
from brfkit.labelling.folder import ImageFolder
from brfkit.labelling.proposals import Proposals
from brfkit.labelling.shapes import ImageLabels
from brfkit.runtime.detector import Detector
from brfkit.support.arrays import Bytes
from brfkit.support.boxes import sides
from brfkit.support.progress import Progress

BOXES_TO_START = 3
_MOST_IMAGES, _MOST_PIXELS, _MOST_BOXES = 60, 100e6, 1500
"""The most data that one training uses, so that its time does not grow with the folder."""
_RECENT_IMAGES = 8
"""The images that were changed last are always among them, so that a correction takes effect."""
_ROOM_ABOVE = 2.5
"""Proposals may be this many times the size of the largest labelled box."""
_ROOM_FOR_MORE = 8
"""An image shows this many times the boxes of the fullest labelled one, at most. A threshold that
was chosen from a handful of boxes can let hundreds through."""


@attrs.frozen(eq=False)
class Proposer:
    """A detector, with the limits on what it proposes.

    seen: the images that it or an earlier one has learnt from.
    max_size: as in `Detector.detect`.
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
        earlier: Proposer | None,
        threads: int | None,
        progress: Progress,
    ) -> Proposer:
        """labelled: the most recently changed image last. earlier: the one that this replaces."""
        from brfkit.labelling.models import proposing_model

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
        detector = proposing_model(data, earlier.detector if earlier else None, threads, progress)
        largest = max(sides(each.boxes[~each.ignored]).min(axis=1).max(initial=0) for each in data)
        least = max(view.min_size for view in detector.views)
        max_size = max(_ROOM_ABOVE * float(largest), least)
        most_likely = _ROOM_FOR_MORE * max(len(each.boxes) for each in data)
        seen = frozenset(examples).union(earlier.seen if earlier else ())
        return cls(detector, seen, max_size, most_likely)

    def propose(self, pixels: Bytes, threads: int | None) -> Proposals:
        found = self.detector.detect(pixels, 0, max_size=self.max_size, threads=threads)
        size = pixels.shape[0], pixels.shape[1]
        return Proposals.of(found, self.detector.thresholds, size).with_few_likely(self.most_likely)


def _most_useful_first(labelled: Mapping[int, ImageLabels]) -> list[int]:
    """The latest corrections, and images that show each class in turn, in a random order."""
    latest = list(labelled)[::-1][:_RECENT_IMAGES]
    by_class: dict[str, list[int]] = {}
    for index in np.random.default_rng(0).permutation(sorted(labelled)).tolist():
        for label in list(labelled[index].counts()) or [""]:
            by_class.setdefault(label, []).append(index)
    in_turn = chain.from_iterable(zip_longest(latest, *by_class.values()))
    return list(dict.fromkeys(index for index in in_turn if index is not None))
