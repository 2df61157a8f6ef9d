"""Improving a saved detector with the images that it gets wrong."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import compress
from typing import Any

import attrs
import numpy as np

from brfkit.datasets.dataset import Dataset
from brfkit.datasets.read import PathLike, as_dataset
from brfkit.errors import DataError, ModelError
from brfkit.evaluation.evaluate import names_in_data
from brfkit.model.calibration import Calibration
from brfkit.model.cascade import Cascade
from brfkit.runtime.detector import Detector
from brfkit.support.arrays import Mask
from brfkit.support.progress import Progress
from brfkit.training.calibration.validation import Trial, pooled, try_out
from brfkit.training.geometry import Geometry
from brfkit.training.job import Job, expected_megabytes
from brfkit.training.refining.fingerprints import recognise
from brfkit.training.refining.recalibration import carry_over, no_more_alarms
from brfkit.training.refining.refining_trainer import RefiningTrainer
from brfkit.training.run import Run, workers_for
from brfkit.training.sampling.image_store import ImageStore
from brfkit.training.sampling.mosaics import scenes_to_validate
from brfkit.training.sampling.positives import cut_augmented, cut_positives
from brfkit.training.sampling.samples import Samples
from brfkit.training.sampling.scenes import Scene, count_objects, scenes_by_view
from brfkit.training.spec import Spec, load_spec
from brfkit.training.streams import Stream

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
    given, is_new = recognise(detector, attrs.evolve(data, labels=names.values()))
    _check_data(detector, data, given, spec, names.values())

    geometries = [Geometry(view.frame, view.min_size) for view in detector.views]
    store = ImageStore.for_views(data, geometries, spec.scan.levels_per_octave, detector.tones)
    workers = workers_for(spec, threads, progress or Progress())
    run = Run(spec, detector.scan, store, (), Stream(seed).child("refining"), workers)
    tasks = []
    for label, calibration in zip(detector.labels, detector.calibrations, strict=True):
        views = [view for view in detector.views if view.label == label]
        alone = Detector.of(views, detector.scan, calibration)
        tasks.append(partial(_refine_label, run, alone, names[label], is_new))
    refined, changes = zip(*workers.run(tasks, expected_megabytes(geometries, spec)), strict=True)
    figures = dict(zip(detector.labels, changes, strict=True))
    entry = {"bootstrap": spec.to_dict()["bootstrap"], "seed": int(seed), "classes": figures}
    entry |= {"images": len(data), "new_images": int(is_new.sum())}
    record["refinements"] = [*record.get("refinements", []), entry]
    return attrs.evolve(
        detector,
        views=tuple(view for own in refined for view in own.views),
        calibrations=tuple(own.calibrations[0] for own in refined),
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


def _refine_label(
    run: Run, old: Detector, name_in_data: str, is_new: Mask
) -> tuple[Detector, dict[str, Any]]:
    """A detector of one class refined, and its figures before and after."""
    (label,), (was,), scenes = old.labels, old.calibrations, run.scenes([name_in_data])
    geometries = [Geometry(view.frame, view.min_size) for view in old.views]
    jobs, stream = run.jobs(label, geometries, scenes), run.stream.child(label)
    by_view = scenes_by_view(scenes, geometries)
    # A view that is shown none of its objects would not know what to keep, so it stays as it is.
    shown = [index for index, seen in enumerate(by_view) if count_objects(seen)]
    if not shown:
        raise DataError(f"No box of {label!r} suits its window. `brfkit inspect` shows them.")
    tasks = [
        partial(
            _improve, run, jobs[i], old.views[i].cascade, was, by_view[i], is_new, stream.child(i)
        )
        for i in shown
    ]
    improved = run.workers.run(tasks, expected_megabytes(geometries, run.spec))
    views = list(old.views)
    for index, (_, cascade, _) in zip(shown, improved, strict=True):
        views[index] = attrs.evolve(views[index], cascade=cascade)
    new, calibration = Detector.of(views, run.scan), carry_over(was, improved)

    new_scenes = _new_backgrounds(scenes, is_new)
    with_objects = _some_of([scene for scene in scenes if len(scene.objects)])
    for_alarms, for_recall = (
        scenes_to_validate(own, geometries[0], stream.rng("mosaics"))
        for own in (new_scenes or _some_of(scenes), with_objects)
    )
    before, after = (try_out(detector, for_alarms, jobs[0]) for detector in (old, new))
    if new_scenes:
        calibration = no_more_alarms(calibration, pooled(after), was, pooled(before))
    new = attrs.evolve(new, calibrations=(calibration,))
    return new, {
        "before": _figures(old, before, try_out(old, for_recall, jobs[0])),
        "after": _figures(new, after, try_out(new, for_recall, jobs[0])),
    }


def _improve(
    run: Run,
    job: Job,
    cascade: Cascade,
    calibration: Calibration,
    scenes: list[Scene],
    is_new: Mask,
    stream: Stream,
) -> tuple[Cascade, Cascade, Samples]:
    """One view's old and new cascades, and copies of its objects on which to compare them."""
    positives = cut_positives(scenes, job, stream.rng("positives")).samples
    new_scenes, raw_threshold = _new_backgrounds(scenes, is_new), calibration.raw_threshold
    trainer = RefiningTrainer(job, scenes, positives, stream.rng("fit"), new_scenes, raw_threshold)
    trainer.draw_negatives()
    improved = run.spec.bootstrap.improve(trainer, cascade)
    # An object that only the new cascade has learnt would flatter it, and raise its threshold.
    familiar = [scene for scene in compress(scenes, ~is_new) if len(scene.objects)]
    return cascade, improved, cut_augmented(familiar or scenes, job, stream.rng("copies"))


def _new_backgrounds(scenes: Sequence[Scene], is_new: Mask) -> list[Scene]:
    """The new scenes that can show a false positive."""
    return [scene for scene in compress(scenes, is_new) if scene.background_megapixels]


def _some_of(scenes: list[Scene]) -> list[Scene]:
    return scenes[:: math.ceil(len(scenes) / _OLD_SCENES_TRIED)]


def _figures(
    detector: Detector, for_alarms: Sequence[Trial], for_recall: Sequence[Trial]
) -> dict[str, Any]:
    (calibration,) = detector.calibrations
    threshold, objects = calibration.threshold, pooled(for_recall).curve(calibration)
    return {
        "false_positives": pooled(for_alarms).curve(calibration).counts_at(threshold)[1],
        "recall": objects.counts_at(threshold)[0] / objects.objects,
        "weak_learners": sum(len(view.cascade) for view in detector.views),
        "lookups_per_window": sum(trial.found.lookups for trial in for_alarms)
        / max(sum(trial.found.windows for trial in for_alarms), 1),
    }
