"""The last step as a graph: one box for each object of each class, with its calibrated score."""

import math

import numpy as np

from brfkit.exporters.onnx.candidates import Candidates, descending
from brfkit.exporters.onnx.overlaps import Overlaps
from brfkit.exporters.onnx.suppression import suppress, voted_boxes, without_parts
from brfkit.plugin import Detector, Tensor, conventions


def final_detections(candidates: Candidates, detector: Detector, threshold: Tensor) -> Candidates:
    """Best first. A negative `threshold` stands for each class's own operating point."""
    graph, ranked = threshold.graph, candidates.best_first()
    by_class = [(own.slope, own.offset, own.threshold) for own in detector.calibrations]
    slopes, offsets, stored = graph.constant(by_class, np.float64).take(ranked.labels).columns(3)
    logits = (ranked.scores * slopes + offsets).clip(-700, 700)
    # onnxruntime's Exp rounds a value differently by its place in the list, which would break ties.
    scores = logits.like(1) / (logits.like(math.e).op("Pow", -logits) + 1)
    is_reported = scores >= threshold.where(threshold >= 0, stored) * (1 - conventions.ROUNDING)
    if detector.verification:
        is_reported &= ranked.scores >= detector.verification.least_score

    # Candidates below the threshold vote, but keeping one could change only weaker ones.
    overlaps = Overlaps(ranked, by_label=len(detector.labels) > 1)
    kept = without_parts(overlaps, suppress(overlaps, is_reported.nonzero(), detector.scan.overlap))
    found = ranked._replace(scores=scores).take(kept)
    if detector.scan.voting:
        found = found._replace(boxes=voted_boxes(overlaps, ranked, kept))
    if len(detector.labels) == 1:
        return found
    # Of equal scores, the earlier class comes first.
    return found.take(descending(-found.labels)).best_first()
