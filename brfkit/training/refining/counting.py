"""The figures that `refine` reports. They are those of `detect` on the images as given."""

import math
from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Any

import numpy as np

from brfkit.datasets.dataset import Dataset, Example
from brfkit.evaluation.matching import FALSE_ALARM, match
from brfkit.evaluation.pairing import is_known_background
from brfkit.runtime.detector import Detector, Findings
from brfkit.runtime.scoring import ROUNDING
from brfkit.support.arrays import Mask
from brfkit.support.parallel import ordered_map
from brfkit.training.workers import Workers

_MOST_COUNTED = 200
"""Every new image is counted, but of the original ones only about this many."""


def figures(
    detectors: Mapping[str, Detector],
    data: Dataset,
    is_new: Mask,
    names: Mapping[str, str],
    workers: Workers,
) -> dict[str, Any]:
    """For the record: each class's figures with each detector, and how many images gave them.

    names: what the data calls each label.
    """
    new, original = (list(compress(data, own)) for own in (is_new, ~is_new))
    for_alarms = new or _some_of(original)
    wanted = set(names.values())
    for_recall = _some_of([own for own in original if wanted.intersection(own.labels)])
    for_recall += [own for own in new if wanted.intersection(own.labels)]
    examples = list(dict.fromkeys(for_alarms + for_recall))

    def find(example: Example) -> list[Findings]:
        return [detector.find(example.image, threads=1) for detector in detectors.values()]

    results = ordered_map(find, examples, workers.available)
    by_detector = zip(*workers.track(results, "Counting", len(examples)), strict=True)
    classes: dict[str, Any] = {label: {} for label in names}
    for (moment, detector), findings in zip(detectors.items(), by_detector, strict=True):
        found = dict(zip(examples, findings, strict=True))
        lookups, windows = np.sum([(found[e].lookups, found[e].windows) for e in for_alarms], 0)
        for label, name in names.items():
            counts = {e: _counts(detector, label, name, e, found[e]) for e in examples}
            objects = sum(len(example.boxes_of(name)[0]) for example in for_recall)
            views = [view for view in detector.views if view.label in (label, None)]
            classes[label][moment] = {
                "false_positives": sum(counts[example][1] for example in for_alarms),
                "recall": sum(counts[e][0] for e in for_recall) / objects if objects else None,
                "weak_learners": sum(len(view.cascade) for view in views),
                "lookups_per_window": float(lookups / max(windows, 1)),
            }
    counted = {"false_positives": len(for_alarms), "recall": len(for_recall)}
    return {"classes": classes, "images_counted": counted}


def _some_of(examples: Sequence[Example]) -> list[Example]:
    return list(examples[:: math.ceil(len(examples) / _MOST_COUNTED) or 1])


def _counts(
    detector: Detector, label: str, name: str, example: Example, found: Findings
) -> tuple[int, int]:
    """How many of the detections that are reported of one class are right, and how many wrong."""
    reported = found.scores >= detector.thresholds[label] * (1 - ROUNDING)
    boxes = found.boxes[reported & (found.class_ids == detector.labels.index(label))]
    if not len(boxes):
        return 0, 0
    outcomes = match(boxes, *example.boxes_of(name), [0.5])[0]
    wrong = (outcomes == FALSE_ALARM) & is_known_background(example, boxes)
    return int((outcomes >= 0).sum()), int(wrong.sum())
