"""Lenient cascades in front of a verifier, whose thresholds need no held-out images."""

import math
from collections.abc import Sequence

import attrs
import numpy as np

from brfkit.model.view import View
from brfkit.support.boxes import areas
from brfkit.training.few_labels.candidates import QuickModel
from brfkit.training.run import Run
from brfkit.training.sampling.scenes import PartialScene, Scene, count_objects
from brfkit.training.spec import load_spec
from brfkit.training.verifying.proposer import Proposer
from brfkit.training.verifying.rejection import Budget, ending_at, weakest_of_best
from brfkit.training.window_choice import choose_geometries, least_min_size

_FEW_OBJECTS = 60
"""Allowances that are made for a handful of objects are halved at this many."""
_ROOM_BELOW = 0.45
"""Scanning starts up to this much smaller than usual: a few boxes seldom include the smallest."""
_BUDGET = Budget(400, 15)
"""The candidates in a fully labelled image: few, since cascades have learnt its hard negatives."""
_IN_A_PARTIAL_IMAGE = 1500
"""The candidates there, which then met 93% or more of new objects. A large image gets one for each
object that would fit in it, if that is more."""


def scarcity(objects: int) -> float:
    """Near 1 for a handful of objects, and near 0 for hundreds."""
    return 1 / (1 + objects / _FEW_OBJECTS)


def lenient_views(run: Run, scenes: Sequence[Scene]) -> tuple[View, ...]:
    """Small cascades for all the classes as one.

    They see no colour, since a few images show few of the colours that a background can have.
    """
    data, spec = run.store.data, load_spec(run.spec, {"window.colour": False})
    room = 1 - _ROOM_BELOW * scarcity(count_objects(scenes))
    geometries = [
        attrs.evolve(own, min_size=max(room * own.min_size, least_min_size(own.frame.window)))
        for own in choose_geometries(data, data.labels, spec, coarse=True)
    ]
    jobs, stream = run.jobs("candidates", geometries, scenes), run.stream.child("candidates")
    model = QuickModel.fit(jobs, scenes, stream.child(0))
    if any(scene.background_megapixels for scene in scenes):
        model = QuickModel.fit(jobs, scenes, stream.child(1), model)
    return tuple(attrs.evolve(view, label=None, regression=None) for view in model.views.values())


def within_budget(proposer: Proposer, scenes: Sequence[Scene]) -> tuple[View, ...]:
    """The proposer's views, which now reject all but the candidates that the networks can take."""
    found = proposer.candidates((), np.arange(len(scenes)))
    typical = np.median(areas(np.vstack([scene.objects for scene in scenes])))
    allowed = sum(
        max(_IN_A_PARTIAL_IMAGE, int(math.prod(scene.size) / typical))
        if isinstance(scene, PartialScene)
        else _BUDGET.an_image + _BUDGET.an_object * len(scene.objects)
        for scene in (scenes[image] for image in np.unique(found.images))
    )
    if len(found.scores) <= allowed:
        return proposer.views
    least = weakest_of_best(found, allowed)
    return tuple(attrs.evolve(own, cascade=ending_at(own.cascade, least)) for own in proposer.views)
