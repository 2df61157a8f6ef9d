"""A detector's figures on a data set."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import attrs
import numpy as np

from brfkit.datasets.dataset import Dataset
from brfkit.datasets.read import PathLike, as_dataset
from brfkit.errors import DataError, SpecError
from brfkit.evaluation.angles import angle_errors, rotated_average_precision
from brfkit.evaluation.curve import Curve
from brfkit.evaluation.label_names import names_in_data
from brfkit.evaluation.metrics import (
    Evaluation,
    Metrics,
    class_metrics,
    median_or_none,
    overall_metrics,
)
from brfkit.evaluation.pairing import Pair, pairs
from brfkit.runtime.detections import Detections
from brfkit.runtime.detector import Detector
from brfkit.support.arrays import Array
from brfkit.support.boxes import Similarity
from brfkit.support.boxes import iou as box_iou
from brfkit.support.parallel import ordered_map, thread_count
from brfkit.support.progress import Progress

__all__ = ["Evaluation", "Examination", "Metrics", "evaluate", "examine", "measure"]

_COCO_THRESHOLDS = np.linspace(0.5, 0.95, 10).tolist()
_COCO_DETECTIONS = 100


class Examination(NamedTuple):
    """An evaluation, and the arguments with which `measure` gave it."""

    evaluation: Evaluation
    found: list[Detections]
    thresholds: dict[str, float]
    names: dict[str, str]


def evaluate(
    detector: Detector,
    data: Dataset | PathLike,
    iou: float = 0.5,
    *,
    min_size: float | None = None,
    max_size: float | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Evaluation:
    """Run a detector over labelled images, and measure its classes or those chosen in `data`."""
    return examine(
        detector, as_dataset(data), iou, min_size, max_size, threads, progress
    ).evaluation


def examine(
    detector: Detector,
    data: Dataset,
    iou: float,
    min_size: float | None,
    max_size: float | None,
    threads: int | None,
    progress: Progress | None,
) -> Examination:
    """As `evaluate`, and with the detections."""
    if not 0 < iou <= 1:
        raise SpecError(f"iou: expected a number above 0 and up to 1, got {iou!r}.")
    names = names_in_data(detector.labels, data)
    thresholds = {
        label: threshold
        for label, threshold in detector.thresholds.items()
        if names[label] in data.labels or not data.is_selection
    }
    progress = progress or Progress()
    if note := partial_labels_note(data):
        progress.note(note)
    results = ordered_map(
        lambda example: detector.detect(example.image, 0, min_size, max_size, threads=1),
        data,
        thread_count(threads),
    )
    found = list(progress.track(results, "Evaluating", len(data)))
    return Examination(measure(found, data, thresholds, iou, names=names), found, thresholds, names)


def partial_labels_note(data: Dataset) -> str:
    """A warning for whoever reads figures from this data, if it needs one."""
    if not (count := sum(example.partial for example in data)):
        return ""
    return (
        f"{count} of the {len(data)} images are only partly labelled. A false alarm there counts "
        "only if it was rejected, so precision and AP may be too high."
    )


def measure(
    found: Sequence[Detections],
    data: Dataset,
    thresholds: Mapping[str, float],
    iou: float = 0.5,
    similarity: Similarity = box_iou,
    names: Mapping[str, str] | None = None,
) -> Evaluation:
    """Measure any detector's results, given for each example in order and best first.

    thresholds: the operating point of each label to measure.
    similarity, iou: a detection is right if `similarity` to a free object reaches `iou`.
    names: what the data calls each label, where that differs.
    """
    if not len(data):
        raise DataError("There are no images to evaluate on.")
    by_label: dict[str, list[Pair]] = {label: [] for label in thresholds}
    for pair in pairs(found, data, thresholds, names or {}):
        by_label[pair.label].append(pair)
    classes, curves, errors = {}, {}, list[float]()
    finds_angles = any(detections.angles is not None for detections in found)
    for label, threshold in thresholds.items():
        own = by_label[label]
        objects = sum(len(pair.objects) for pair in own)
        all_scores = np.concatenate([[], *(pair.found.scores for pair in own)])
        ranks = np.concatenate([[], *(np.arange(len(pair.found)) for pair in own)])
        none = np.empty((1 + len(_COCO_THRESHOLDS), 0), int)
        all_outcomes = np.hstack([none, *(_outcomes(pair, iou, similarity) for pair in own)])
        capped = ranks < _COCO_DETECTIONS
        coco = [
            Curve.of(all_scores[capped], row[capped], objects).coco_average_precision()
            for row in all_outcomes[1:]
        ]
        curves[label] = Curve.of(all_scores, all_outcomes[0], objects)
        classes[label] = class_metrics(curves[label], coco, threshold, len(data))
        if finds_angles and objects and data.has_angles(own[0].name):
            own_errors = [error for pair in own for error in angle_errors(pair, iou, threshold)]
            classes[label] = attrs.evolve(
                classes[label],
                rotated_ap=rotated_average_precision(own, iou),
                angle_error=median_or_none(own_errors),
            )
            errors += own_errors
    overall = overall_metrics(list(classes.values()), errors)
    return Evaluation(len(data), iou, overall, classes, curves)


def _outcomes(pair: Pair, iou: float, similarity: Similarity) -> Array:
    """By the chosen rule, and then at each of COCO's thresholds."""
    if similarity is box_iou:
        return pair.outcomes([iou, *_COCO_THRESHOLDS])
    return np.vstack([pair.outcomes([iou], similarity), pair.outcomes(_COCO_THRESHOLDS)])
