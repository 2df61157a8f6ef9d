"""Improving a saved detector with the images that it gets wrong."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from brfkit.datasets.dataset import Dataset
from brfkit.datasets.read import PathLike, as_dataset
from brfkit.errors import DataError, ModelError
from brfkit.evaluation.evaluate import names_in_data
from brfkit.model.calibration import Calibration
from brfkit.model.view import View
from brfkit.runtime.detector import Detector
from brfkit.support.arrays import Mask
from brfkit.support.parallel import thread_count
from brfkit.support.progress import Progress
from brfkit.training.calibration.validation import Trial, curve_of, try_out
from brfkit.training.job import Job
from brfkit.training.refining.fingerprints import fingerprints
from brfkit.training.refining.recalibration import carry_over, no_more_alarms
from brfkit.training.sampling.positives import cut_positives, cut_untidy
from brfkit.training.sampling.scenes import ImageStore, Scene, field_of
from brfkit.training.spec import Spec, load_spec
from brfkit.training.trainer import Trainer
from brfkit.training.window_choice import Geometry

_SHARE_NEEDED = 0.9
_ENOUGH_NEW_OBJECTS = 50
_OLD_SCENES_TRIED = 200


def refine(
    detector: Detector,
    data: Dataset | PathLike,
    strategy: str,
    seed: int = 0,
    *,
    overrides: Iterable[str] | Mapping[str, Any] = (),
    threads: int | None = None,
    progress: Progress | None = None,
) -> Detector:
    """A new detector that makes fewer mistakes on the new images in `data`.

    data: the original training images, which are recognised, together with the new ones.
    strategy: the name of a bootstrap. `overrides` change the model's spec as in `load_spec`.

    `record["refinements"][-1]` of the result holds the figures before and after.
    """
    record, data = detector.record, as_dataset(data)
    if "spec" not in record:
        raise ModelError("This model was not trained by brfkit, so it cannot be refined.")
    spec = load_spec(load_spec(record["spec"], {"bootstrap.name": strategy}), overrides)
    trained_with = load_spec(record["spec"])
    for table in ("feature", "window", "scan"):
        if getattr(spec, table) != getattr(trained_with, table):
            raise DataError(f"{table}: refining cannot change this table. Train a new model.")
    names = names_in_data(detector.labels, data)
    given = fingerprints(attrs.evolve(data, labels=names.values()))
    _check_data(detector, data, given, spec, names.values())
    is_new = ~np.isin(given, detector.fingerprints)

    geometries = [Geometry(view.frame, view.min_size) for view in detector.views]
    store = ImageStore(geometries, spec.scan.levels_per_octave)
    views, calibrations, figures = [], [], {}
    for label, view, old, geometry in zip(
        detector.labels, detector.views, detector.calibrations, geometries, strict=True
    ):
        job = Job(label, geometry, spec, thread_count(threads), progress or Progress())
        scenes = [
            store.scene(example, names[label], geometry, new)
            for example, new in zip(data, is_new.tolist(), strict=True)
        ]
        refined, calibration, figures[label] = _refine_view(view, old, scenes, job, seed)
        calibrations.append(calibration)
        views.append(refined)
    entry = {"bootstrap": spec.to_dict()["bootstrap"], "seed": int(seed), "classes": figures}
    entry |= {"images": len(data), "new_images": int(is_new.sum())}
    record["refinements"] = [*record.get("refinements", []), entry]
    return attrs.evolve(
        detector,
        views=tuple(views),
        calibrations=tuple(calibrations),
        record_json=json.dumps(record),
    )


def _check_data(
    detector: Detector, data: Dataset, given: np.ndarray, spec: Spec, labels: Iterable[str]
) -> None:
    original = detector.fingerprints
    present, has_objects = np.isin(original, given), original % 2 == 1

    def shortfall(group: Mask, what: str) -> str:
        found, total = present[group].sum(), group.sum()
        return f"{found} of its {total} {what}" if found < _SHARE_NEEDED * total else ""

    objects = shortfall(has_objects, "images of objects")
    name, remedy = spec.bootstrap.name, "Give them again, together with the new images."
    if spec.bootstrap.needs_original_data:
        if missing := " and ".join(filter(None, [objects, shortfall(~has_objects, "negatives")])):
            raise DataError(
                f"{name} needs the data that the model was trained on, and has {missing}. {remedy}"
            )
    elif objects and min(data.counts().get(label, 0) for label in labels) < _ENOUGH_NEW_OBJECTS:
        raise DataError(
            f"{name} must see what to keep: the model's original objects, or "
            f"{_ENOUGH_NEW_OBJECTS} others of each label. It has {objects}. {remedy}"
        )


def _refine_view(
    view: View, old: Calibration, scenes: list[Scene], job: Job, seed: int
) -> tuple[View, Calibration, dict[str, Any]]:
    rng = job.rng(seed, stream=1)
    positives = cut_positives(scenes, job, rng).samples
    trainer = Trainer(job, positives, scenes, rng, old.raw_threshold)
    cascade = job.spec.bootstrap.improve(trainer, view.cascade)
    # An object that only the new cascade has learnt would flatter it, and raise its threshold.
    familiar = [scene for scene in scenes if len(scene.objects) and not scene.is_new]
    untidy = cut_untidy(familiar or scenes, job, rng)
    refined, new = attrs.evolve(view, cascade=cascade), carry_over(view, old, cascade, untidy)

    field = field_of(scenes)
    with_objects = _some_of([scene for scene in scenes if len(scene.objects)])
    (field_before, field_after), (objects_before, objects_after) = (
        try_out([view, refined], tried, job, rng)
        for tried in (field or _some_of(scenes), with_objects)
    )
    if field:
        new = no_more_alarms(new, field_after, old, field_before)
    return (
        refined,
        new,
        {
            "before": _figures(view, old, field_before, objects_before),
            "after": _figures(refined, new, field_after, objects_after),
        },
    )


def _some_of(scenes: list[Scene]) -> list[Scene]:
    return scenes[:: math.ceil(len(scenes) / _OLD_SCENES_TRIED)]


def _figures(
    view: View, calibration: Calibration, in_field: Sequence[Trial], on_objects: Sequence[Trial]
) -> dict[str, Any]:
    threshold, objects = calibration.threshold, curve_of(on_objects, calibration)
    return {
        "false_positives": curve_of(in_field, calibration).counts_at(threshold)[1],
        "recall": objects.counts_at(threshold)[0] / objects.objects,
        "weak_learners": len(view.cascade),
        "lookups_per_window": sum(trial.lookups for trial in in_field)
        / max(sum(trial.windows for trial in in_field), 1),
    }
