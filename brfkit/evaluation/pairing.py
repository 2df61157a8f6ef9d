"""Detections beside the labels of the same image and class."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from brfkit.datasets.dataset import Dataset, Example
from brfkit.evaluation.matching import FALSE_ALARM, IGNORED, match
from brfkit.runtime.detections import Detections
from brfkit.support.arrays import Array, Floats, Mask
from brfkit.support.boxes import Similarity, best_similarity, iou


class Pair(NamedTuple):
    """label: the class as the model calls it. name: as the data does."""

    example: Example
    label: str
    name: str
    found: Detections
    objects: Floats
    ignored: Floats

    def outcomes(self, thresholds: Sequence[float], similarity: Similarity = iou) -> Array:
        boxes = self.found.boxes
        return self.without_unknown(
            match(boxes, self.objects, self.ignored, thresholds, similarity)
        )

    def without_unknown(self, outcomes: Array) -> Array:
        """In a partly labelled image, a false alarm that nobody has rejected is ignored instead."""
        if not self.example.partial:
            return outcomes
        is_unknown = ~is_known_background(self.example, self.found.boxes)
        return np.where((outcomes == FALSE_ALARM) & is_unknown, IGNORED, outcomes)


def is_known_background(example: Example, boxes: Floats) -> Mask:
    """Which of these boxes, if they match no object, are certainly wrong."""
    if example.partial or example.is_crop:
        return np.asarray(best_similarity(boxes, example.rejected, iou) > 0.5)
    return np.ones(len(boxes), bool)


def pairs(
    found: Sequence[Detections], data: Dataset, labels: Iterable[str], names: Mapping[str, str]
) -> Iterator[Pair]:
    """Image by image, each of `labels` that was found or is labelled there."""
    named = [(label, names.get(label, label)) for label in labels]
    for detections, example in zip(found, data, strict=True):
        seen, labelled = set(detections.labels.tolist()), set(example.labels)
        for label, name in named:
            if label in seen or name in labelled:
                mine = detections.select(detections.labels == label)
                yield Pair(example, label, name, mine, *example.boxes_of(name))
