"""A precision-recall curve, and the figures read from it."""

import attrs
import numpy as np

from brfkit.evaluation.matching import IGNORED
from brfkit.support.arrays import Array, Floats, Mask


@attrs.frozen(eq=False)
class Curve:
    """Detections over a whole data set, best first, and how many objects there were to find."""

    scores: Floats
    correct: Mask
    objects: int

    @classmethod
    def of(cls, scores: Floats, outcomes: Array, objects: int) -> Curve:
        """From detections in any order, with their outcomes from `match`."""
        order = np.argsort(-scores, kind="stable")
        order = order[outcomes[order] != IGNORED]
        return cls(scores[order], outcomes[order] >= 0, objects)

    @property
    def recall(self) -> Floats:
        return np.cumsum(self.correct) / max(self.objects, 1)

    @property
    def precision(self) -> Floats:
        return np.cumsum(self.correct) / np.arange(1, len(self.correct) + 1)

    def average_precision(self) -> float:
        """The area under the curve's upper envelope, at every point."""
        return float(self._envelope()[self.correct].sum() / max(self.objects, 1))

    def coco_average_precision(self) -> float:
        """The mean of the envelope at 101 levels of recall."""
        reached = np.searchsorted(self.recall, np.linspace(0, 1, 101))
        return float(np.append(self._envelope(), 0)[reached].mean())

    def equal_error_recall(self) -> float:
        """Recall where it equals precision: with as many detections as there are objects."""
        return float(self.correct[: self.objects].sum() / max(self.objects, 1))

    def best_f1(self) -> float:
        # A threshold takes all the detections that share a score, or none.
        ends = np.flatnonzero(np.diff(self.scores, append=-np.inf))
        return float(
            np.max(2 * np.cumsum(self.correct)[ends] / (ends + 1 + self.objects), initial=0)
        )

    def counts_at(self, threshold: float) -> tuple[int, int]:
        """Right and wrong detections with at least this score."""
        chosen = self.correct[self.scores >= threshold]
        return int(chosen.sum()), int((~chosen).sum())

    def _envelope(self) -> Floats:
        return np.maximum.accumulate(self.precision[::-1])[::-1]
