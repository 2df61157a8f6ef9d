"""Choosing between a cascade for each class, and one shared cascade with a verifier.

Cascades alone are tried first, since they are quicker to train and make the smaller model. Both
are judged by their AP on the same held-out images.
"""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from brfkit.runtime.detector import Detector
from brfkit.training.calibration.validation import pooled
from brfkit.training.few_labels.partly_labelled import train_partly_labelled
from brfkit.training.geometry import Geometry
from brfkit.training.labels import TrainedLabel, train_label
from brfkit.training.run import Run
from brfkit.training.sampling.job import expected_megabytes
from brfkit.training.verified import Verified, held_out_fold

_GOOD_ENOUGH = 0.93
"""Above this AP a verifier has too little left to gain, if each class has one shape. Several views
are slow to scan and fit their boxes loosely, so for those a verifier is always tried."""
_WORTH_A_VERIFIER = 0.01
"""A smaller gain in AP does not pay for a larger and slower model."""
_NOISE = 0.3
"""An AP on n objects is unsure by about this over the root of n."""
_LEAST_OBJECTS = 40
"""With fewer, a network learns them by heart, and validation could not tell."""


class Choice(NamedTuple):
    """classes: the summary of each. reason: why it has a verifier or has none, as a clause."""

    detector: Detector
    classes: dict[str, Any]
    reason: str


class _Cascades:
    """The classes' own cascades, each trained when it is first needed."""

    def __init__(self, run: Run, geometries: Mapping[str, Sequence[Geometry]]) -> None:
        self._run, self._geometries = run, geometries
        self.trained: dict[str, TrainedLabel] = {}

    @property
    def waiting(self) -> list[str]:
        """Those with the fewest views, which are the quickest to try, come first."""
        labels = sorted(self._geometries, key=lambda label: len(self._geometries[label]))
        return [label for label in labels if label not in self.trained]

    def train(self, labels: Sequence[str]) -> None:
        run = self._run
        tasks = [partial(train_label, run, label, self._geometries[label]) for label in labels]
        megabytes = expected_megabytes(list(chain(*self._geometries.values())), run.spec)
        self.trained.update(zip(labels, run.workers.run(tasks, megabytes), strict=True))

    def train_more(self) -> None:
        """One class at first, and then as many again each time."""
        self.train(self.waiting[: len(self.trained) or 1])

    def average_precision(self) -> tuple[float, int]:
        """The mean over the classes trained so far, and the held-out objects behind it."""
        curves = [pooled(own.trials).curve() for own in self.trained.values()]
        mean = np.mean([curve.average_precision() for curve in curves])
        return float(mean), sum(curve.objects for curve in curves)

    def shortfall(self, verified: Verified, fold: int) -> tuple[float, int]:
        """How far that is behind the verifier in one fold, and the objects there."""
        gaps, objects = [], 0
        for label, theirs in zip(self._geometries, verified.validation.held_out, strict=True):
            trials = self.trained[label].trials if label in self.trained else []
            if theirs.objects and (in_fold := [own for own in trials if own.scene.fold == fold]):
                ours = pooled(in_fold).curve().average_precision()
                gaps.append(theirs.curve().average_precision() - ours)
                objects += theirs.objects
        return float(np.mean(gaps or 0)), objects

    def chosen(self, reason: str) -> Choice:
        self.train(self.waiting)
        trained = [self.trained[label] for label in self._geometries]
        calibrations = tuple(own.calibration for own in trained)
        views = tuple(view for own in trained for view in own.views)
        detector = Detector(tuple(self._geometries), calibrations, views, self._run.scan)
        return Choice(
            detector, {label: self.trained[label].summary for label in detector.labels}, reason
        )


def train_the_better(
    run: Run,
    geometries: Mapping[str, Sequence[Geometry]],
    proposing: Sequence[Geometry],
    headed: bool,
) -> Choice:
    """geometries: each class's own views. proposing: the views that they would share."""
    data, cascades = run.store.data, _Cascades(run, geometries)
    if not run.spec.verifier.takes_candidates:
        return cascades.chosen("the spec has none")
    if (fold := held_out_fold(run)) is None:
        if trained := train_partly_labelled(run, headed):
            return Choice(*trained, "it makes more of partly labelled objects that vary")
        return cascades.chosen(
            "it needs most objects in fully labelled images, two or more of them"
        )
    has_angles = headed or any(map(data.has_angles, data.labels))
    if has_angles or run.spec.validation.keep_verifier == "always":
        reason = "it gives the angles" if has_angles else "the spec asks for it"
        return Choice(*Verified.train(run, proposing, fold, headed).finish(), reason)
    if sum(data.counts().values()) < _LEAST_OBJECTS:
        return cascades.chosen(f"it needs {_LEAST_OBJECTS} objects")

    is_rigid = all(len(views) == 1 for views in geometries.values())
    while True:
        cascades.train_more()
        alone, objects = cascades.average_precision()
        if is_rigid and alone >= _GOOD_ENOUGH and not cascades.waiting:
            return cascades.chosen(f"cascades alone reach an AP of {alone:.3f} on held-out images")
        if not cascades.waiting or alone < _GOOD_ENOUGH - _NOISE / objects**0.5:
            break

    verified = Verified.train(run, proposing, fold, headed)
    while True:
        gain, objects = cascades.shortfall(verified, fold)
        doubt = _NOISE / max(objects, 1) ** 0.5 if cascades.waiting else 0
        if gain > _WORTH_A_VERIFIER + doubt:
            return Choice(*verified.finish(), f"it adds {gain:.3f} to the AP on held-out images")
        if not cascades.waiting:
            return cascades.chosen(f"it changed the AP on held-out images by only {gain:+.3f}")
        cascades.train_more()
