"""What other libraries' detectors have in common here."""

from abc import ABC, abstractmethod

import attrs
import numpy as np
from numpy.typing import ArrayLike

import brfkit
from brfkit.support.arrays import Array, Floats
from brfkit.support.boxes import centres, sides


class Peer(ABC):
    @abstractmethod
    def detect(
        self, image: Array, min_size: float | None, max_size: float | None
    ) -> brfkit.Detections:
        """All detections, with the threshold lowered to show the whole curve."""

    def variants(self) -> list[Peer]:
        """Ways to scan with it, of which a test takes the best."""
        return [self]


def grown(found: brfkit.Detections, growth: float) -> brfkit.Detections:
    middles, half = centres(found.boxes), sides(found.boxes) * growth / 2
    return attrs.evolve(found, boxes=np.hstack([middles - half, middles + half]))


def ranked(
    boxes: Floats,
    scores: ArrayLike,
    label: str,
    growth: float = 1.0,
    min_size: float | None = None,
    max_size: float | None = None,
) -> brfkit.Detections:
    """Best first, grown to the labels' convention, and without boxes well outside the sizes."""
    scores = np.asarray(scores, float).reshape(-1)
    found = grown(brfkit.Detections(boxes, scores, np.full(len(boxes), label)), growth)
    sizes = sides(found.boxes).min(axis=1)
    found = found.select((sizes >= 0.85 * (min_size or 0)) & (sizes <= 1.15 * (max_size or np.inf)))
    return found.select(np.argsort(-found.scores, kind="stable"))
