"""Letting a finished verifier learn from new images."""

from collections.abc import Mapping, Sequence

import attrs
import numpy as np

from brfkit.datasets.dataset import Example
from brfkit.errors import DataError, PluginError
from brfkit.evaluation.pairing import is_known_background
from brfkit.model.calibration import Calibration
from brfkit.model.verification import Network, Verification
from brfkit.runtime.detector import Detector
from brfkit.support.arrays import Array, Floats, Rng
from brfkit.support.boxes import best_similarity, iou
from brfkit.training.run import Run
from brfkit.training.verified import angles_to_learn, checked
from brfkit.training.verifying.crops import Candidates, CropSource
from brfkit.training.verifying.proposer import Proposer, weight_for_mistakes
from brfkit.training.verifying.targets import NEAR_MISS
from brfkit.training.verifying.task import VerifierTask

_VALIDATED_IMAGES = 50
"""An AP on images that were learnt says little, so little time is spent on it."""


def refitted(run: Run, old: Detector, alarms: Mapping[int, Floats]) -> Verification:
    """The looks of `old`, with networks that have learnt from the images in the run's store.

    alarms: by the number of each new image, the boxes of its false alarms.
    """
    data, stored = run.store.data, old.verification
    assert stored is not None
    shown = np.flatnonzero([not example.is_crop for example in data])
    labelled = shown[[bool(set(data.examples[i].labels) & set(data.labels)) for i in shown]]
    if not len(labelled):
        raise DataError("A verifier learns from objects in their surroundings, not from crops.")
    headed = stored.orientation == "heading"
    turned = angles_to_learn(data, headed)[0] if stored.orientation != "none" else set()
    source = CropSource.of(run.store, turned, headed, run.spec.samples.mirror)
    source = _CarefulSource(**attrs.asdict(source, recurse=False), examples=data.examples)
    # No image is unseen, but a verifier may still ask for its AP.
    validated = labelled[:: 1 + len(labelled) // _VALIDATED_IMAGES]
    parts = run.store, data.labels, old.views, old.scan, stored.orientation, validated, run.workers
    proposer = _RefiningProposer(*parts, stored=stored, alarms=alarms)
    task = VerifierTask(proposer, source, shown, run.stream.rng("verifier"), run.workers)
    networks = run.spec.verifier.refit(task, [look.network for look in stored.looks])
    if len(checked(networks, task, run.spec)) != len(stored.looks):
        raise PluginError(f"The verifier {run.spec.verifier.name!r} must refit every look.")
    return _with_networks(stored, networks)


def _with_networks(stored: Verification, networks: Sequence[Network]) -> Verification:
    """As many of the looks as there are networks, with the thresholds that they had."""
    pairs = zip(stored.looks, networks, strict=False)
    return attrs.evolve(stored, looks=tuple(attrs.evolve(look, network=own) for look, own in pairs))


@attrs.frozen(eq=False, kw_only=True)
class _RefiningProposer(Proposer):
    """It keeps the stored looks' thresholds, and gives more weight to false alarms."""

    stored: Verification
    alarms: Mapping[int, Floats]

    def detector(self, networks: Sequence[Network]) -> Detector:
        calibrations = (Calibration(),) * len(self.labels)
        verification = _with_networks(self.stored, networks)
        return Detector(self.labels, calibrations, self.views, self.scan, verification)

    def candidates(self, networks: Sequence[Network], images: Array) -> Candidates:
        # Images with false alarms are searched apart, since a large set is only sampled.
        has_alarms = np.isin(images, list(self.alarms))
        groups = [own for own in (images[~has_alarms], images[has_alarms]) if len(own)]
        found = [_fields(Proposer.candidates(self, networks, own)) for own in groups]
        joined = Candidates(*map(np.concatenate, zip(*found, strict=True)))
        weights, on_alarm = joined.weights.copy(), np.zeros(len(joined.weights), bool)
        for image in np.unique(joined.images).tolist():
            rows = np.flatnonzero(joined.images == image)
            boxes, example = joined.boxes[rows], self.store.data.examples[image]
            if image in self.alarms:
                on_alarm[rows] = best_similarity(boxes, self.alarms[image], iou) > NEAR_MISS
            if example.partial:
                on_object = best_similarity(boxes, example.boxes, iou) > NEAR_MISS
                weights[rows] *= on_object | is_known_background(example, boxes)
        if weights[on_alarm].any():
            added = weight_for_mistakes(sum(map(len, self.alarms.values())), weights)
            weights[on_alarm] *= 1 + added / weights[on_alarm].sum()
        fields = _fields(attrs.evolve(joined, weights=weights))
        return Candidates(*(own[weights > 0] for own in fields))


def _fields(candidates: Candidates) -> tuple[Array, ...]:
    return attrs.astuple(candidates, recurse=False)


@attrs.frozen(eq=False, kw_only=True)
class _CarefulSource(CropSource):
    """In a partly labelled image, only what a person has rejected is learnt as background."""

    examples: Sequence[Example]

    def draw(
        self, candidates: Candidates, images: Array, count: int, rng: Rng
    ) -> tuple[Array, Array]:
        crops, targets = super().draw(candidates, images, count, rng)
        for image in images.tolist():
            if self.examples[image].partial:
                rows = np.flatnonzero((crops["image"] == image) & (targets["overlap"] <= NEAR_MISS))
                boxes = _upright_boxes(crops[rows])
                targets["weight"][rows] *= is_known_background(self.examples[image], boxes)
        return crops, targets


def _upright_boxes(crops: Array) -> Floats:
    """The boxes of CROP records in the image itself, to the nearest quarter turn."""
    extents = np.column_stack([crops["width"], crops["height"]])
    is_sideways = np.abs(crops["right_x"]) < np.abs(crops["right_y"])
    halves = np.where(is_sideways[:, None], extents[:, ::-1], extents) / 2
    middles = np.column_stack([crops["x"], crops["y"]])
    return np.hstack([middles - halves, middles + halves])
