"""Keeping unlabelled objects out of a verifier's negatives.

A first, short training takes every candidate without a box for background. Unlabelled objects are
a small share of those, so the network still scores them highest. From then on, its best detections
in partly labelled images are not shown to it. They are not shown as objects either: the wrong ones
among them cost more accuracy than the right ones brought.
"""

import math
from collections.abc import Sequence

import attrs
import numpy as np

from brfkit.model.verification import Network
from brfkit.support.arrays import Array, Floats
from brfkit.support.boxes import best_similarity, iou, sides
from brfkit.support.parallel import ordered_map
from brfkit.training.sampling.scenes import PartialScene, Scene
from brfkit.training.verifying.crops import Candidates
from brfkit.training.verifying.proposer import Proposer, weight_for_mistakes
from brfkit.training.verifying.targets import NEAR_MISS

_SURE_SCORE = 1.4
"""The first network gives this raw score, a chance of 0.8, to about as many boxes as there are
unlabelled objects. Later ones give it to more and more, so the count is taken once."""
_WITHHELD = 1.3
"""So many times that count are withheld, since some of the best detections are false."""


@attrs.frozen(eq=False, kw_only=True)
class WaryProposer(Proposer):
    """It offers no candidates on likely objects that lack a box, and adds the rejected boxes.

    scenes: each image of the store, with all labels as one class.
    """

    scenes: Sequence[Scene]
    _unlabelled: dict[tuple[int, ...], int] = attrs.field(init=False, factory=dict)

    def candidates(self, networks: Sequence[Network], images: Array) -> Candidates:
        found = Proposer.candidates(self, networks, images)
        weights, searched = found.weights.copy(), np.unique(found.images).tolist()
        partial = tuple(i for i in searched if isinstance(self.scenes[i], PartialScene))
        if 2 * len(partial) <= len(searched):
            # The fully labelled images have background enough, so nothing need be guessed.
            for image in partial:
                own = found.images == image
                weights[own] *= self.scenes[image].labels_cover(found.boxes[own])
        elif networks:
            for image, boxes in self._likely_objects(networks, partial).items():
                own = found.images == image
                weights[own] *= best_similarity(found.boxes[own], boxes, iou) <= NEAR_MISS
        rejected = [self.scenes[image].rejected for image in images]
        rejected = [boxes[(sides(boxes) > 0).all(axis=1)] for boxes in rejected]
        count = sum(map(len, rejected))
        fields = (
            np.vstack([found.boxes, *rejected]),
            np.append(found.images, np.repeat(images, [len(own) for own in rejected])),
            np.append(found.scores, np.zeros(count)),
            np.append(weights, np.full(count, weight_for_mistakes(count, weights) / max(count, 1))),
        )
        return Candidates(*(own[fields[-1] > 0] for own in fields))

    def _likely_objects(
        self, networks: Sequence[Network], partial: tuple[int, ...]
    ) -> dict[int, Floats]:
        """The best detections that no label accounts for, in each of these images."""
        # The second look scores the box that the first has corrected.
        detector = self.detector([networks[0], networks[-1]])

        def visit(image: int) -> tuple[Floats, Floats]:
            found = detector.find(self.pyramid(image), threads=1)
            is_new = self.scenes[image].are_unaccounted(found.boxes)
            return found.boxes[is_new], found.raw_scores[is_new]

        visits = ordered_map(visit, partial, self.workers.available)
        found = list(self.workers.track(visits, "Seeking unlabelled objects", len(partial)))
        scores = np.sort(np.concatenate([own for _, own in found]))[::-1]
        count = self._unlabelled.setdefault(partial, int((scores > _SURE_SCORE).sum()))
        least = scores[: math.ceil(_WITHHELD * count)].min(initial=np.inf)
        return {i: boxes[own >= least] for i, (boxes, own) in zip(partial, found, strict=True)}
