"""The cascade in front of a verifier, run on the training images with or without its looks."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Literal

import attrs
import numpy as np

from brfkit.model.calibration import Calibration
from brfkit.model.cascade import TABLE_UNIT
from brfkit.model.scan_settings import ScanSettings
from brfkit.model.verification import Look, Network, Orientation, Verification
from brfkit.model.view import View
from brfkit.runtime.detector import Detector
from brfkit.runtime.outcomes import boxes_of
from brfkit.runtime.pipeline import SEARCH
from brfkit.runtime.pyramid import Pyramid
from brfkit.runtime.thinning import thinned
from brfkit.support.arrays import Array, Floats
from brfkit.support.parallel import ordered_map
from brfkit.training.sampling.image_store import ImageStore
from brfkit.training.sampling.scenes import boxes_of as labelled_boxes
from brfkit.training.verifying.crops import Candidates
from brfkit.training.verifying.rejection import Budget, ending_at, least_score
from brfkit.training.verifying.validation import Validation
from brfkit.training.workers import Workers

_FIRST_OVERLAP, _LATER_OVERLAP = 0.5513, 0.8013
"""The first look can correct a rough box, so it needs few on each object. Later ones get many,
because the mean of several corrected boxes fits better than any one."""
_FIRST_BUDGET = Budget(600, 15)
_LATER_LEAST = -4.0
"""The least score for a later look, in logits. Raising it as far as the held-out objects allow
saves a tenth of the time, and costs about .006 of AP on validation data."""
_FIRST_CARRY, _LATER_CARRY = 0.15 * TABLE_UNIT, 0.5
"""Of the cascade's raw score, and of the score after a look."""
_OVERLAP_PENALTY = 2.5
"""In logits. From 2 to 4, soft suppression adds about .014 to the AP on validation data."""

_EASY_WEIGHT = 0.05
"""A candidate is shown in proportion to this plus the chance that earlier looks gave it."""
_MINED_MEGAPIXELS = 100
"""Candidates are sought in about this much of the images, which bounds the time on large sets."""
_SHARE_A_MISTAKE, _MOST_FOR_MISTAKES = 0.01, 0.15
"""Of the candidates that are shown, the share that each known false alarm gets, and that all of
them get at most: enough to be learnt, without crowding out the other negatives."""


def weight_for_mistakes(count: int, weights: Floats) -> float:
    """The total to add to the candidates' `weights`, spread over `count` known false alarms."""
    share = min(_SHARE_A_MISTAKE * count, _MOST_FOR_MISTAKES)
    return share / (1 - share) * max(float(weights.sum()), 1)


@attrs.frozen(eq=False)
class Proposer:
    """views: with no label. held_out: the numbers of the images that they have not seen.

    mirrors: whether a network that looks twice running sees the mirror image the second time.
    """

    store: ImageStore
    labels: tuple[str, ...]
    views: tuple[View, ...]
    scan: ScanSettings
    orientation: Orientation
    held_out: Array
    workers: Workers
    mirrors: bool = False

    @property
    def channels(self) -> Literal[1, 3]:
        return 3 if self.store.channels == 3 else 1

    @property
    def keeps_all_images(self) -> bool:
        return self.store.keeps_all

    def pyramid(self, image: int) -> Pyramid:
        return self.store.pyramid(self.store.data.examples[image])

    def with_rejection_raised(self) -> Proposer:
        """Its views reject what the held-out objects show they can do without."""
        examples = {image: self.store.data.examples[image] for image in self.held_out.tolist()}
        objects = {image: labelled_boxes(own, self.labels)[0] for image, own in examples.items()}
        least = least_score(self.candidates((), self.held_out), objects, _FIRST_BUDGET)
        views = [attrs.evolve(view, cascade=ending_at(view.cascade, least)) for view in self.views]
        return attrs.evolve(self, views=tuple(views))

    def detector(self, networks: Sequence[Network]) -> Detector:
        """With these looks, and scores that are not calibrated."""
        looks = (
            Look(networks[0], _FIRST_OVERLAP, carry=_FIRST_CARRY),
            *(
                Look(own, _LATER_OVERLAP, _LATER_LEAST, _LATER_CARRY, self.mirrors and own is last)
                for last, own in pairwise(networks)
            ),
        )
        calibrations = (Calibration(),) * len(self.labels)
        verification = Verification(looks, self.orientation, overlap_penalty=_OVERLAP_PENALTY)
        return Detector(self.labels, calibrations, self.views, self.scan, verification)

    def candidates(self, networks: Sequence[Network], images: Array) -> Candidates:
        """What these looks pass on, in as many of the images as time allows."""
        if networks:
            detector, overlap, least = self.detector(networks), _LATER_OVERLAP, _LATER_LEAST - 1
        else:
            views = [attrs.evolve(view, label="") for view in self.views]
            detector, overlap, least = Detector.of(views, self.scan), _FIRST_OVERLAP, -np.inf

        def find(image: int) -> Array:
            steps = SEARCH + 1 + 2 * len(networks)
            outcome = detector.run_steps(self.pyramid(image), steps, threads=1)
            return thinned(outcome.candidates, overlap, least)

        pixels = sum(math.prod(self.store.data.examples[image].size) for image in images)
        images = images[:: 1 + int(pixels / 1e6 / _MINED_MEGAPIXELS)]
        results = ordered_map(find, images.tolist(), self.workers.available)
        found = list(self.workers.track(results, "Finding candidates", len(images)))
        scores = np.concatenate([own["score"] for own in found])
        weights = Calibration().scores(scores) + _EASY_WEIGHT if networks else np.ones(len(scores))
        boxes = np.vstack([boxes_of(own) for own in found])
        return Candidates(boxes, np.repeat(images, [len(own) for own in found]), scores, weights)

    def validate(self, networks: Sequence[Network]) -> Validation:
        detector, images = self.detector(networks), self.held_out.tolist()
        results = ordered_map(
            lambda image: detector.find(self.pyramid(image), threads=1),
            images,
            self.workers.available,
        )
        found = list(self.workers.track(results, "Validating the verifier", len(images)))
        return Validation.of(found, [self.store.data.examples[i] for i in images], self.labels)
