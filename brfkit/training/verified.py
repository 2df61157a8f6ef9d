"""Training a detector with a verifier: one cheap cascade for all classes, and the networks."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import attrs
import numpy as np

from brfkit.datasets.dataset import Dataset, Example
from brfkit.errors import PluginError
from brfkit.model.verification import Network, Orientation
from brfkit.runtime.detector import Detector
from brfkit.training.calibration.calibrate import figures_at
from brfkit.training.calibration.folds import folds_to_validate
from brfkit.training.geometry import Geometry
from brfkit.training.run import Run
from brfkit.training.sampling.scenes import count_objects
from brfkit.training.spec import Spec, load_spec
from brfkit.training.verifying.crops import CropSource
from brfkit.training.verifying.proposer import Proposer
from brfkit.training.verifying.symmetries import COMMON, IS_MIRRORED, LEFT_FOR_RIGHT
from brfkit.training.verifying.task import VerifierTask
from brfkit.training.verifying.validation import Validation
from brfkit.training.views import fit_views
from brfkit.training.window_choice import choose_geometries

PROPOSING_EFFORT = 0.2
"""A cascade that only proposes is this share of the size of one that decides."""
_MOST_SAMPLES = 3000
"""Positives, and negatives of each round. So few keep a proposing cascade quick to train."""
_CHANCE_LOSS = 0.1
"""A class's held-out AP can fall this far by chance. Taken for another class, it falls further."""


def is_whole(example: Example) -> bool:
    """Whether a verifier can learn from it: objects in their surroundings, and all labelled."""
    return not (example.is_crop or example.partial)


def held_out_fold(run: Run) -> int | None:
    """The fold on which to validate a verifier, or None if the data cannot train one."""
    scenes = run.scenes(run.store.data.labels)
    whole = [scene for scene in scenes if scene.example and is_whole(scene.example)]
    folds = folds_to_validate(whole)[0]
    has_rest = folds and count_objects([scene for scene in whole if scene.fold != folds[0]])
    return folds[0] if has_rest and 2 * count_objects(whole) >= count_objects(scenes) else None


def proposing_spec(spec: Spec) -> Spec:
    """Half the levels, fewer samples, and no box regression: the verifier makes up for them."""
    overrides = {
        "scan.levels_per_octave": max(spec.scan.levels_per_octave // 2, 1),
        "samples.positives": min(spec.samples.positives, _MOST_SAMPLES),
        "samples.negatives": min(spec.samples.negatives, _MOST_SAMPLES),
        "window.regression": False,
    }
    return load_spec(spec, overrides)


def proposing_run(run: Run) -> Run:
    """The run with `proposing_spec`, and that spec's levels."""
    spec = proposing_spec(run.spec)
    scan = attrs.evolve(run.scan, levels_per_octave=spec.scan.levels_per_octave)
    return attrs.evolve(run, spec=spec, scan=scan)


def angles_to_learn(data: Dataset, headed: bool) -> tuple[set[str], Orientation]:
    """The labels whose outlines tell their angle, and the kind of angle that the model gives."""
    turned = {label for label in data.labels if headed or data.has_angles(label)}
    return turned, "heading" if headed else "axis" if turned else "none"


def proposing_geometries(data: Dataset, spec: Spec) -> list[Geometry]:
    return choose_geometries(data, data.labels, proposing_spec(spec), coarse=True)


@attrs.frozen(eq=False)
class Verified:
    """A verifier that has not seen one fold, and its detections there."""

    run: Run
    proposer: Proposer
    source: CropSource
    networks: Sequence[Network]
    validation: Validation

    @classmethod
    def train(cls, run: Run, geometries: Sequence[Geometry], fold: int, headed: bool) -> Verified:
        """headed: as for `Truths.of`."""
        run = proposing_run(run)
        data, spec, scan = run.store.data, run.spec, run.scan
        scenes = [scene for scene in run.scenes(data.labels) if scene.fold != fold]
        jobs = [
            attrs.evolve(job, effort=PROPOSING_EFFORT)
            for job in run.jobs("candidates", geometries, scenes)
        ]
        views = tuple(trained.view for trained in fit_views(run, None, jobs, scenes))

        turned, orientation = angles_to_learn(data, headed)
        whole, in_fold = np.array(list(map(is_whole, data))), np.equal(run.folds, fold)
        held_out = np.flatnonzero(whole & in_fold)
        proposer = Proposer(run.store, data.labels, views, scan, orientation, held_out, run.workers)
        proposer = proposer.with_rejection_raised()
        source = CropSource.of(run.store, turned, headed, spec.samples.mirror)
        rng = run.stream.rng("verifier")
        task = VerifierTask(proposer, source, np.flatnonzero(whole & ~in_fold), rng, run.workers)
        networks = checked(run.spec.verifier.fit(task), task, run.spec)
        verified = cls(run, proposer, source, networks, proposer.validate(networks))
        return verified._mirrored_if_harmless()

    def _mirrored_if_harmless(self) -> Verified:
        """A network's mistakes on a patch and on its mirror image partly cancel, which adds .003
        to the AP on validation data. But the mirror image of one class may be another class."""
        was_shown = self.source.symmetries[:, LEFT_FOR_RIGHT].all()
        looks_twice = any(own is last for last, own in pairwise(self.networks))
        if not (was_shown and looks_twice and all(own.objects for own in self.validation.held_out)):
            return self
        proposer = attrs.evolve(self.proposer, mirrors=True)
        validation = proposer.validate(self.networks)
        losses = self.validation.class_aps - validation.class_aps
        if losses.max() > _CHANCE_LOSS:
            return self
        return attrs.evolve(self, proposer=proposer, validation=validation)

    def finish(self) -> tuple[Detector, dict[str, Any]]:
        """The detector once it has learnt from all the images, and a summary of each class."""
        run, proposer, verifier = self.run, self.proposer, self.run.spec.verifier
        data, rng = run.store.data, run.stream.rng("verifier", "refit")
        whole = np.flatnonzero(list(map(is_whole, data)))
        task = VerifierTask(proposer, self.source, whole, rng, run.workers)
        refitted = checked(verifier.refit(task, self.networks), task, run.spec)
        detector = proposer.detector(refitted)

        calibrations = self.validation.calibrations(run.spec.validation)
        summaries = {
            label: {
                "objects": objects,
                "mirrored": bool(shares[LEFT_FOR_RIGHT] >= COMMON),
                "turned": bool(shares[~IS_MIRRORED][1:].max() >= COMMON),
                "validation": figures_at(held_out, calibration) | {"folds": 1},
            }
            for (label, objects), shares, held_out, calibration in zip(
                data.counts().items(),
                self.source.symmetries,
                self.validation.held_out,
                calibrations,
                strict=True,
            )
        }
        return attrs.evolve(detector, calibrations=calibrations), summaries


def checked(networks: Sequence[Network], task: VerifierTask, spec: Spec) -> Sequence[Network]:
    """What a verifier gave, if the pipeline can use it."""
    if not networks or not all(
        isinstance(own, Network)
        and own.shapes[-1][1] == task.outputs
        and own.patch.channels <= task.channels
        for own in networks
    ):
        raise PluginError(
            f"The verifier {spec.verifier.name!r} must give one or more networks, each with "
            f"{task.outputs} outputs and a patch of no more than {task.channels} channels."
        )
    return networks
