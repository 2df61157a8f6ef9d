"""The last step as a graph: one box for each object of each class, with its calibrated score."""

import math

import numpy as np

from brfkit.exporters.onnx.candidates import Candidates, descending
from brfkit.exporters.onnx.overlaps import Overlaps
from brfkit.exporters.onnx.suppression import overshadowed, suppress, voted_boxes
from brfkit.plugin import Detector, Tensor, conventions


def final_detections(candidates: Candidates, detector: Detector, threshold: Tensor) -> Candidates:
    """Best first. A negative `threshold` stands for each class's own operating point."""
    ranked, verification, limit = (
        candidates.best_first(),
        detector.verification,
        detector.scan.overlap,
    )
    penalty = verification.overlap_penalty if verification else 0
    _, is_reported = _calibrated(ranked, detector, threshold)
    if verification:
        is_reported &= ranked.scores >= verification.least_score

    # Candidates below the threshold vote, but keeping one could change only weaker ones.
    overlaps = Overlaps(ranked, by_label=len(detector.labels) > 1)
    hard_limit = max(limit, conventions.VOTE_OVERLAP) if penalty else limit
    kept = suppress(overlaps, is_reported.nonzero(), hard_limit)
    stands_alone, found = overshadowed(overlaps, kept, limit) < 1, ranked.take(kept)
    found = found._replace(scores=found.scores.where(stands_alone, found.scores - penalty))
    scores, is_reported = _calibrated(found, detector, threshold)
    staying = (is_reported if penalty else stands_alone).nonzero()
    found = found._replace(scores=scores).take(staying)
    if detector.scan.voting:
        found = found._replace(boxes=voted_boxes(overlaps, ranked, kept.at(staying), penalty > 0))
    if len(detector.labels) == 1 and not penalty:
        return found
    # Of equal scores, the earlier class comes first.
    return found.take(descending(-found.labels)).best_first()


def _calibrated(
    candidates: Candidates, detector: Detector, threshold: Tensor
) -> tuple[Tensor, Tensor]:
    """Each one's calibrated score, and whether that reaches its threshold."""
    by_class = [(own.slope, own.offset, own.threshold) for own in detector.calibrations]
    table = threshold.graph.constant(by_class, np.float64)
    slopes, offsets, stored = table.take(candidates.labels).columns(3)
    logits = (candidates.scores * slopes + offsets).clip(-700, 700)
    # onnxruntime's Exp rounds a value differently by its place in the list, which would break ties.
    scores = logits.like(1) / (logits.like(math.e).op("Pow", -logits) + 1)
    return scores, scores >= threshold.where(threshold >= 0, stored) * (1 - conventions.ROUNDING)
