"""The cascade in front of a verifier, run on the training images with or without its looks."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import attrs
import numpy as np

from brfkit.evaluation.matching import match
from brfkit.model.calibration import Calibration
from brfkit.model.cascade import TABLE_UNIT, Cascade
from brfkit.model.scan_settings import ScanSettings
from brfkit.model.verification import Look, Network, Orientation, Verification
from brfkit.model.view import View
from brfkit.runtime.detector import Detector
from brfkit.runtime.outcomes import boxes_of
from brfkit.runtime.pipeline import SEARCH
from brfkit.runtime.pyramid import Pyramid
from brfkit.runtime.thinning import thinned
from brfkit.support.arrays import Array
from brfkit.support.boxes import iou, similar_pairs
from brfkit.support.parallel import ordered_map
from brfkit.training.calibration.calibrate import HeldOut
from brfkit.training.sampling.image_store import ImageStore
from brfkit.training.sampling.scenes import boxes_of as boxes_of_labels
from brfkit.training.verifying.crops import Candidates
from brfkit.training.workers import Workers

SET = {
    "first": 0.5513,
    "later": 0.6513,
    "lost": 0.01,
    "slack": 0.15,
    "base": 600,
    "each": 15,
    "base2": 100,
    "each2": 4,
    "least": -4.0,
    "carry0": 0.15,
    "carry": 0.3,
    "hard": 1.0,
}
_MINED_MEGAPIXELS = 100
_CANDIDATES_AN_IMAGE = 3000


class Validation(NamedTuple):
    """Each class's detections in the held-out images."""

    held_out: list[HeldOut]

    @property
    def pooled(self) -> HeldOut:
        """As if all the classes were one."""
        return HeldOut(
            np.concatenate([own.raw_scores for own in self.held_out]),
            np.concatenate([own.outcomes for own in self.held_out]),
            sum(own.objects for own in self.held_out),
            self.held_out[0].megapixels,
        )

    @property
    def average_precision(self) -> float:
        """The mean over the classes that have objects there."""
        return float(
            np.mean([own.curve().average_precision() for own in self.held_out if own.objects])
        )


@attrs.frozen(eq=False)
class Proposer:
    """views: with no label. held_out: the numbers of the images that they have not seen."""

    store: ImageStore
    labels: tuple[str, ...]
    views: tuple[View, ...]
    scan: ScanSettings
    orientation: Orientation
    held_out: Array
    workers: Workers
    _known_looks: dict[tuple[Network, ...], tuple[Look, ...]] = attrs.field(
        init=False, factory=dict
    )

    @property
    def channels(self) -> Literal[1, 3]:
        return 3 if self.store.channels == 3 else 1

    @property
    def keeps_all_images(self) -> bool:
        return self.store.keeps_all

    def pyramid(self, image: int) -> Pyramid:
        return self.store.pyramid(self.store.data.examples[image])

    def with_rejection_raised(self) -> "Proposer":
        """Its views reject what held-out objects show they can do without."""
        least = self._least_score((), SET["base"], SET["each"])
        views = [attrs.evolve(view, cascade=_ending_at(view.cascade, least)) for view in self.views]
        return attrs.evolve(self, views=tuple(views))

    def detector(self, networks: Sequence[Network]) -> Detector:
        """With these looks, and scores that are not calibrated."""
        looks = self._looks(tuple(networks))
        calibrations = (Calibration(),) * len(self.labels)
        return Detector(
            self.labels, calibrations, self.views, self.scan, Verification(looks, self.orientation)
        )

    def with_networks_replaced(self, old: Sequence[Network], new: Sequence[Network]) -> Detector:
        """As `detector(new)`, with the thresholds of `old`: the new ones have seen every image."""
        pairs = zip(self._looks(tuple(old)), new, strict=True)
        self._known_looks[tuple(new)] = tuple(
            attrs.evolve(look, network=own) for look, own in pairs
        )
        return self.detector(new)

    def _looks(self, networks: tuple[Network, ...]) -> tuple[Look, ...]:
        if networks not in self._known_looks:
            *earlier, last = networks
            if earlier:
                least = self._least_score(earlier, SET["base2"], SET["each2"])
                looks = (
                    *self._looks(tuple(earlier)),
                    Look(last, SET["later"], max(min(least, -1.5), SET["least"]), SET["carry"]),
                )
            else:
                looks = (Look(last, SET["first"], carry=SET["carry0"] * TABLE_UNIT),)
            self._known_looks[networks] = looks
        return self._known_looks[networks]

    def _least_score(self, networks: Sequence[Network], base: float, each: float) -> float:
        """The score after these looks that nearly every held-out object has a candidate above.

        It is higher if more than `base` candidates an image and `each` an object would pass.
        """
        candidates, best = self.candidates(networks, self.held_out), []
        images = np.unique(candidates.images)
        for image in images.tolist():
            own = candidates.images == image
            objects = boxes_of_labels(self.store.data.examples[image], self.labels)[0]
            rows, columns, _ = similar_pairs(objects, candidates.boxes[own], iou, 0.5)
            scores = np.full(len(objects), -np.inf)
            np.maximum.at(scores, rows, candidates.scores[own][columns])
            best += scores[scores > -np.inf].tolist()
        if not best:
            return -np.inf
        least = np.quantile(best, SET["lost"], method="lower") - np.std(best) * (
            SET["slack"] + 3 / len(best) ** 0.5
        )
        allowed = int(base * len(images) + each * len(best))
        return float(np.sort(candidates.scores)[-allowed:].min(initial=np.inf).clip(least))

    def candidates(self, networks: Sequence[Network], images: Array) -> Candidates:
        """What these looks pass on, in as many of the images as time allows."""
        if networks:
            detector, rules = self.detector(networks), (SET["later"], SET["least"] - 1)
        else:
            views = [attrs.evolve(view, label="") for view in self.views]
            detector, rules = Detector.of(views, self.scan), (SET["first"], -np.inf)

        def find(image: int) -> Array:
            outcome = detector.run_steps(
                self.pyramid(image), SEARCH + 1 + 2 * len(networks), threads=1
            )
            return thinned(outcome.candidates, *rules)

        pixels = sum(np.prod(self.store.data.examples[image].size) for image in images)
        images = images[:: 1 + int(pixels / 1e6 / _MINED_MEGAPIXELS)]
        results = ordered_map(find, images.tolist(), self.workers.available)
        found = list(self.workers.track(results, "Finding candidates", len(images)))
        scores = np.concatenate([own["score"] for own in found])
        weights = np.ones(len(scores))
        if networks:
            weights = (1 / (1 + np.exp(-scores.clip(-20, 20))) + 0.05) ** SET["hard"]
        boxes = np.vstack([boxes_of(own) for own in found])
        return Candidates(boxes, np.repeat(images, [len(own) for own in found]), scores, weights)

    def validate(self, networks: Sequence[Network]) -> Validation:
        detector, examples = (
            self.detector(networks),
            [self.store.data.examples[i] for i in self.held_out],
        )
        results = ordered_map(
            lambda example: detector.find(self.store.pyramid(example), threads=1),
            examples,
            self.workers.available,
        )
        found = list(self.workers.track(results, "Validating the verifier", len(examples)))
        megapixels = sum(example.size[0] * example.size[1] for example in examples) / 1e6
        held_out = []
        for number, label in enumerate(self.labels):
            raw_scores, outcomes, objects = [], [], 0
            for example, findings in zip(examples, found, strict=True):
                own, (truths, ignored) = findings.class_ids == number, example.boxes_of(label)
                raw_scores.append(findings.raw_scores[own])
                outcomes.append(match(findings.boxes[own], truths, ignored, [0.5])[0])
                objects += len(truths)
            held_out.append(
                HeldOut(np.concatenate(raw_scores), np.concatenate(outcomes), objects, megapixels)
            )
        return Validation(held_out)


def _ending_at(cascade: Cascade, least: float) -> Cascade:
    """The cascade, which now also rejects raw scores below `least` if it has just one stage."""
    if cascade.restarts[1:].any():
        return cascade
    return attrs.evolve(
        cascade, floors=np.append(cascade.floors[:-1], max(cascade.floors[-1], least))
    )
