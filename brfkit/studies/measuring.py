"""One detector on one test set: its accuracy, its curves and the cost of its scan."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import attrs
import numpy as np

from brfkit.datasets.dataset import Dataset
from brfkit.evaluation.curve import Curve
from brfkit.evaluation.evaluate import measure
from brfkit.evaluation.matching import uiuc_similarity
from brfkit.evaluation.timing import timed_detections
from brfkit.runtime.detections import Detections
from brfkit.runtime.detector import Detector
from brfkit.runtime.outcomes import detections_of
from brfkit.studies.tables import Rule
from brfkit.support.arrays import Bytes, Floats
from brfkit.support.boxes import Similarity, iou

RECALLS = np.linspace(0, 1, 201)
FALSE_ALARM_RATES = np.logspace(-3, 1, 81)
"""Curves are read at these recalls and false positives an image, so that they can be averaged."""


@attrs.frozen
class Protocol:
    """The sizes to scan, and what makes a detection right."""

    min_size: float | None = None
    max_size: float | None = None
    rule: Rule = "iou"
    iou: float = 0.5

    @property
    def similarity(self) -> Similarity:
        return uiuc_similarity if self.rule == "uiuc" else iou

    def __str__(self) -> str:
        rule = "the UIUC match rule" if self.rule == "uiuc" else f"a match at IoU {self.iou:g}"
        limits = {"from": self.min_size, "up to": self.max_size}
        sizes = " ".join(f"{word} {size:g}" for word, size in limits.items() if size)
        return f"{rule}, sizes {sizes} px" if sizes else rule


class Scans(NamedTuple):
    """found: each image's detections at threshold 0. milliseconds: an image, on one thread."""

    found: list[Detections]
    milliseconds: float
    lookups_per_window: float


def measure_detector(
    detector: Detector,
    data: Dataset,
    protocol: Protocol,
    thresholds: dict[str, float],
    names: dict[str, str],
) -> dict[str, Any]:
    """Its `figures`, `classes` and `curves`. `thresholds` and `names` are as for `measure`."""
    scans = timed_scans(detector, data, protocol)
    evaluation = measure(scans.found, data, thresholds, protocol.iou, protocol.similarity, names)
    figures = {name: getattr(evaluation.overall, name) for name in evaluation.figures}
    costs = {"scan_ms": scans.milliseconds, "lookups_per_window": scans.lookups_per_window}
    return {
        "figures": figures | costs,
        "classes": evaluation.to_dict()["classes"],
        "curves": sampled_curves(evaluation.curves.values(), evaluation.images),
    }


def timed_scans(detector: Detector, data: Dataset, protocol: Protocol) -> Scans:
    """One scan of each image gives its detections, its time and its look-ups."""
    steps, sizes = detector.runner.steps, (protocol.min_size, protocol.max_size)

    def scan(image: Bytes) -> tuple[Detections, int, int]:
        outcome = detector.run_steps(image, steps, *sizes, threads=1)
        return detections_of(outcome, detector, (0, 0)), outcome.windows, outcome.lookups

    results, seconds = timed_detections(scan, data, tones=detector.tones)
    found, windows, lookups = zip(*results, strict=True)
    return Scans(list(found), 1000 * seconds, sum(lookups) / max(sum(windows), 1))


def sampled_curves(curves: Iterable[Curve], images: int) -> dict[str, list[float]]:
    """`precision` and `miss_rate`, averaged over the classes that have objects; else nothing."""
    known = [curve for curve in curves if curve.objects]
    if not known:
        return {}
    return {
        "precision": np.mean([_precisions(curve) for curve in known], axis=0).tolist(),
        "miss_rate": np.mean([_miss_rates(curve, images) for curve in known], axis=0).tolist(),
    }


def _precisions(curve: Curve) -> Floats:
    precision, recall = curve.precision[curve.correct], curve.recall[curve.correct]
    return np.array([precision[recall >= level - 1e-12].max(initial=0) for level in RECALLS])


def _miss_rates(curve: Curve, images: int) -> Floats:
    taken = np.searchsorted(np.cumsum(~curve.correct), FALSE_ALARM_RATES * images + 1e-9, "right")
    return np.asarray(1 - np.append(0, curve.recall)[taken])
