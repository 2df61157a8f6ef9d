"""The boxes that a model proposes on one image, and how unsure it is of them."""

from collections.abc import Mapping

import attrs
import numpy as np

from brfkit.labelling.shapes import ImageLabels, boxes_of
from brfkit.runtime.detections import Detections
from brfkit.support.arrays import Array, Floats
from brfkit.support.boxes import best_similarity, iou, share_inside, sides, similar_pairs

LIKELY = 0.5
"""The confidence of a score at its class's operating point. The page starts by showing these."""
_LEAST_CONFIDENCE, _MOST_PROPOSALS = 0.1, 2000
"""Weaker or further proposals would only slow the page down."""
SAME_OBJECT, _SAME_BOX = 0.35, 0.55
"""The IoU from which a labelled object, and a rejected box, answer a proposal."""
_PART = 0.8
"""A proposal with this share inside a surer box of its class is taken for a part of that object."""


@attrs.frozen(eq=False)
class Proposals:
    """Best first. boxes: (n, 4) within the image. labels: (n,).

    confidences: (n,) scores, stretched on each side of the operating point to put it at `LIKELY`,
        so that one slider suits every class.
    """

    boxes: Floats = attrs.Factory(lambda: np.empty((0, 4)))
    labels: Array = attrs.Factory(lambda: np.empty(0, str))
    confidences: Floats = attrs.Factory(lambda: np.empty(0))

    @classmethod
    def of(
        cls, found: Detections, thresholds: Mapping[str, float], size: tuple[int, int]
    ) -> Proposals:
        confidences = np.zeros(len(found))
        for label, threshold in thresholds.items():
            own = found.labels == label
            confidences[own] = np.interp(found.scores[own], (0, threshold, 1), (0, LIKELY, 1))
        boxes = found.boxes.astype(float).clip(0, size[::-1] * 2).round(1)
        wanted = np.flatnonzero(
            (confidences >= _LEAST_CONFIDENCE) & (sides(boxes) >= 2).all(axis=1)
        )
        best_first = wanted[np.argsort(-confidences[wanted], kind="stable")][:_MOST_PROPOSALS]
        proposals = cls(boxes, found.labels, confidences)[best_first]
        # Classes are searched apart, so one object may have been found as several.
        weaker, stronger, _ = similar_pairs(proposals.boxes, proposals.boxes, iou, _SAME_BOX)
        proposals = proposals[np.setdiff1d(np.arange(len(proposals)), weaker[weaker > stronger])]
        inner, outer, _ = similar_pairs(proposals.boxes, proposals.boxes, share_inside, _PART)
        is_part = (inner > outer) & (proposals.labels[inner] == proposals.labels[outer])
        return proposals[np.setdiff1d(np.arange(len(proposals)), inner[is_part])]

    def __len__(self) -> int:
        return len(self.boxes)

    def __getitem__(self, which: Array) -> Proposals:
        return Proposals(self.boxes[which], self.labels[which], self.confidences[which])

    def likely(self) -> Proposals:
        return self[self.confidences >= LIKELY]

    def with_few_likely(self, most: int) -> Proposals:
        """The same, with all but the best `most` made less than likely."""
        confidences = self.confidences.copy()
        if len(self.likely()) > most:
            confidences[most:] *= 0.99 * LIKELY / confidences[most]
        return attrs.evolve(self, confidences=confidences)

    def unanswered(self, labels: ImageLabels) -> Proposals:
        """Those that a person has not yet boxed, rejected or ruled out by finishing the image."""
        if labels.finished:
            return Proposals()
        answered = np.zeros(len(self), bool)
        for shapes, similarity, least in (
            (labels.of_kind("object"), iou, SAME_OBJECT),
            (labels.of_kind("rejected"), iou, _SAME_BOX),
            (labels.of_kind("ignored"), share_inside, 0.5),
        ):
            answered |= best_similarity(self.boxes, boxes_of(shapes), similarity) >= least
        objects = labels.of_kind("object")
        inner, outer, _ = similar_pairs(self.boxes, boxes_of(objects), share_inside, _PART)
        answered[inner[self.labels[inner] == [objects[row].label for row in outer]]] = True
        return self[~answered]

    def doubt(self) -> float:
        """From 0 to 1: how near the proposals are to the operating point, on average.

        One more, sure proposal is counted in, so that many doubtful ones outweigh a single one.
        """
        return float((1 - 2 * np.abs(self.confidences - LIKELY)).sum() / (len(self) + 1))
