"""Detections beside the labels of the same image and class."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from brfkit.datasets.dataset import Dataset, Example
from brfkit.evaluation.matching import match
from brfkit.runtime.detections import Detections
from brfkit.support.arrays import Array, Floats
from brfkit.support.boxes import Similarity, iou


class Pair(NamedTuple):
    """label: the class as the model calls it. name: as the data does."""

    example: Example
    label: str
    name: str
    found: Detections
    objects: Floats
    ignored: Floats

    def outcomes(self, thresholds: Sequence[float], similarity: Similarity = iou) -> Array:
        return match(self.found.boxes, self.objects, self.ignored, thresholds, similarity)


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
