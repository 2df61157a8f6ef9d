"""Improving a saved detector with the images that it gets wrong."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from brfkit.arrays import Mask
from brfkit.datasets.dataset import Dataset
from brfkit.datasets.read import PathLike, as_dataset
from brfkit.errors import DataError, ModelError
from brfkit.evaluation.evaluate import names_in_data
from brfkit.parallel import thread_count
from brfkit.progress import Progress
from brfkit.runtime.detector import Detector
from brfkit.runtime.head import Head
from brfkit.spec import Spec, load_spec
from brfkit.training.fingerprints import fingerprints
from brfkit.training.job import Job
from brfkit.training.positives import cut_positives, cut_untidy
from brfkit.training.recalibration import carry_over, no_more_alarms
from brfkit.training.scenes import ImageStore, Scene, field_of
from brfkit.training.trainer import Trainer
from brfkit.training.validation import Trial, curve_of, try_out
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

    geometries = [Geometry(head.frame, head.min_size) for head in detector.heads]
    store = ImageStore(geometries, spec.scan.levels_per_octave)
    heads, figures = [], {}
    for head, geometry in zip(detector.heads, geometries, strict=True):
        job = Job(head.label, geometry, spec, thread_count(threads), progress or Progress())
        scenes = [
            store.scene(example, names[head.label], geometry, new)
            for example, new in zip(data, is_new.tolist(), strict=True)
        ]
        refined, figures[head.label] = _refine_head(head, scenes, job, seed)
        heads.append(refined)
    entry = {"bootstrap": spec.to_dict()["bootstrap"], "seed": int(seed), "classes": figures}
    entry |= {"images": len(data), "new_images": int(is_new.sum())}
    record["refinements"] = [*record.get("refinements", []), entry]
    return attrs.evolve(detector, heads=tuple(heads), record_json=json.dumps(record))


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


def _refine_head(
    head: Head, scenes: list[Scene], job: Job, seed: int
) -> tuple[Head, dict[str, Any]]:
    rng = job.rng(seed, stream=1)
    positives = cut_positives(scenes, job, rng).samples
    trainer = Trainer(job, positives, scenes, rng, head.calibration.cut)
    cascade = job.spec.bootstrap.improve(trainer, head.cascade)
    # An object that only the new cascade has learnt would flatter it, and raise its threshold.
    familiar = [scene for scene in scenes if len(scene.objects) and not scene.is_new]
    untidy = cut_untidy(familiar or scenes, job, rng)
    refined = attrs.evolve(head, cascade=cascade, calibration=carry_over(head, cascade, untidy))

    field = field_of(scenes)
    with_objects = _some_of([scene for scene in scenes if len(scene.objects)])
    (field_before, field_after), (objects_before, objects_after) = (
        try_out([head, refined], tried, job, rng)
        for tried in (field or _some_of(scenes), with_objects)
    )
    if field:
        held = no_more_alarms(refined.calibration, field_after, head.calibration, field_before)
        refined = attrs.evolve(refined, calibration=held)
    return refined, {
        "before": _figures(head, field_before, objects_before),
        "after": _figures(refined, field_after, objects_after),
    }


def _some_of(scenes: list[Scene]) -> list[Scene]:
    return scenes[:: math.ceil(len(scenes) / _OLD_SCENES_TRIED)]


def _figures(head: Head, in_field: Sequence[Trial], on_objects: Sequence[Trial]) -> dict[str, Any]:
    threshold, objects = head.calibration.threshold, curve_of(on_objects, head.calibration)
    return {
        "false_positives": curve_of(in_field, head.calibration).counts_at(threshold)[1],
        "recall": objects.counts_at(threshold)[0] / objects.objects,
        "weak_learners": len(head.cascade),
        "lookups_per_window": sum(trial.lookups for trial in in_field)
        / max(sum(trial.windows for trial in in_field), 1),
    }
