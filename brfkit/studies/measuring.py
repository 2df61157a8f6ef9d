"""One detector on one test set: its accuracy, its curves and the cost of its scan."""

from collections.abc import Iterable
from typing import Any

import attrs
import numpy as np

from brfkit.datasets.dataset import Dataset
from brfkit.evaluation.curve import Curve
from brfkit.evaluation.evaluate import Evaluation, measure
from brfkit.evaluation.matching import uiuc_similarity
from brfkit.evaluation.timing import timed_detections
from brfkit.runtime.detector import Detector
from brfkit.studies.tables import Rule
from brfkit.support.arrays import Bytes, Floats
from brfkit.support.boxes import Similarity, iou

RECALLS = np.linspace(0, 1, 201)
FALSE_ALARM_RATES = np.logspace(-3, 1, 81)
"""Curves are read at these recalls and false positives an image, so that they can be averaged."""

_REPEATS = 2
"""Each image is scanned twice and the quicker time counts, which leaves out any compilation."""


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


@attrs.frozen(eq=False)
class Measurement:
    evaluation: Evaluation
    scan_ms: float
    lookups_per_window: float

    def to_dict(self) -> dict[str, Any]:
        evaluation = self.evaluation
        costs = {"scan_ms": self.scan_ms, "lookups_per_window": self.lookups_per_window}
        return {
            "figures": {name: getattr(evaluation.overall, name) for name in evaluation.figures}
            | costs,
            "classes": evaluation.to_dict()["classes"],
            "curves": sampled_curves(evaluation.curves.values(), evaluation.images),
        }


def measure_detector(
    detector: Detector,
    data: Dataset,
    protocol: Protocol,
    thresholds: dict[str, float],
    names: dict[str, str],
) -> Measurement:
    """`thresholds` and `names` are as for `measure`. Scans take one thread."""
    sizes = protocol.min_size, protocol.max_size
    _, lookups = scan_costs(detector, data, protocol)
    found, seconds = timed_detections(
        lambda image: detector.detect(image, 0, *sizes, threads=1), data, _REPEATS, detector.tones
    )
    evaluation = measure(found, data, thresholds, protocol.iou, protocol.similarity, names)
    return Measurement(evaluation, 1000 * seconds, lookups)


def scan_costs(detector: Detector, data: Dataset, protocol: Protocol) -> tuple[float, float]:
    """Milliseconds an image on one thread, and look-ups a window."""

    def count(image: Bytes) -> tuple[int, int]:
        found = detector.find(image, protocol.min_size, protocol.max_size, threads=1)
        return found.windows, found.lookups

    counts, seconds = timed_detections(count, data, tones=detector.tones)
    windows, lookups = np.reshape(counts, (-1, 2)).sum(axis=0).tolist()
    return 1000 * seconds, lookups / max(windows, 1)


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
