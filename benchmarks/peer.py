"""What other libraries' detectors have in common here."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import ArrayLike

import brfkit
from brfkit.arrays import Array, Floats
from brfkit.boxes import centres, sides


class Peer(ABC):
    @abstractmethod
    def detect(
        self, image: Array, min_size: float | None, max_size: float | None
    ) -> brfkit.Detections:
        """All detections, with the threshold lowered to show the whole curve."""


def ranked(
    boxes: Floats,
    scores: ArrayLike,
    label: str,
    growth: float = 1.0,
    min_size: float | None = None,
    max_size: float | None = None,
) -> brfkit.Detections:
    """Best first, grown to the labels' convention, and without boxes well outside the sizes."""
    half = sides(boxes) * growth / 2
    found = brfkit.Detections(
        np.hstack([centres(boxes) - half, centres(boxes) + half]),
        np.asarray(scores, float).reshape(-1),
        np.full(len(boxes), label),
    )
    sizes = 2 * half.min(axis=1)
    found = found.select((sizes >= 0.85 * (min_size or 0)) & (sizes <= 1.15 * (max_size or np.inf)))
    return found.select(np.argsort(-found.scores, kind="stable"))
