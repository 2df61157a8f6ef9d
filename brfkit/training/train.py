"""Training: for each label, choose a window, validate, and fit."""

import json
from typing import Any

import attrs
import numpy as np

from brfkit.datasets.dataset import Dataset
from brfkit.datasets.read import PathLike, as_dataset
from brfkit.errors import DataError
from brfkit.model.calibration import Calibration
from brfkit.model.cascade import Cascade
from brfkit.model.view import View
from brfkit.parts.part import Part
from brfkit.parts.registry import installed
from brfkit.runtime.detector import Detector
from brfkit.support.parallel import thread_count
from brfkit.support.progress import Progress
from brfkit.training.calibration.folds import choose_folds, divisible
from brfkit.training.calibration.validation import calibrate, try_out
from brfkit.training.job import Job
from brfkit.training.refining.fingerprints import fingerprints
from brfkit.training.ridge import fit_boxes
from brfkit.training.sampling.positives import cut_positives
from brfkit.training.sampling.scenes import ImageStore, Scene
from brfkit.training.spec import TABLES, Spec, SpecSource, load_spec
from brfkit.training.trainer import Trainer
from brfkit.training.window_choice import choose_geometry

MIN_OBJECTS = 3


def train(
    data: Dataset | PathLike,
    spec: SpecSource = "default",
    seed: int = 0,
    *,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Detector:
    """Train a detector for every label of interest in `data`.

    spec: a preset's name, a TOML file, a mapping or a Spec.
    seed: the same seed gives the same model, whatever `threads` is.
    """
    spec, progress, threads = load_spec(spec), progress or Progress(), thread_count(threads)
    data = as_dataset(data)
    counts = data.counts()
    left_out = {label: count for label, count in counts.items() if count < MIN_OBJECTS}
    if len(left_out) == len(counts):
        raise DataError(
            f"Training needs at least {MIN_OBJECTS} objects of one label, and the data has "
            f"{counts or 'none'}. Give labelled images, or cut-out objects with --crops DIR."
        )
    for label, count in left_out.items():
        progress.note(f"{label!r} is left out: it has {count} of the {MIN_OBJECTS} boxes needed.")
    data = data.select(label for label in counts if label not in left_out)

    jobs = [
        Job(label, choose_geometry(data, label, spec), spec, threads, progress)
        for label in data.labels
    ]
    store = ImageStore([job.geometry for job in jobs], spec.scan.levels_per_octave)
    views, calibrations, summaries = [], [], {}
    for job in jobs:
        scenes = [store.scene(example, job.label, job.geometry) for example in data]
        view, calibration, summary = _train_view(scenes, job, seed)
        views.append(view)
        calibrations.append(calibration)
        summaries[job.label] = summary | {"out_of_reach": counts[job.label] - summary["objects"]}
    record = {
        "spec": spec.to_dict(),
        "seed": int(seed),
        "plugins": _plugin_versions(spec),
        "training": {"images": len(data), "classes": summaries, "left_out": left_out},
    }
    return Detector(
        data.labels,
        tuple(calibrations),
        tuple(views),
        spec.scan,
        record_json=json.dumps(record),
        fingerprints=np.unique(fingerprints(data)),
    )


def _train_view(
    scenes: list[Scene], job: Job, seed: int
) -> tuple[View, Calibration, dict[str, Any]]:
    rng, strategy = job.rng(seed), job.spec.bootstrap
    scenes, folds, for_good = choose_folds(
        divisible(scenes, job.label), job.spec.validation.share, rng
    )
    positives = cut_positives(scenes, job, rng)

    def trainer_without(fold: int | None) -> Trainer:
        samples = positives.samples.select(positives.samples.folds != fold)
        return Trainer(job, samples, [scene for scene in scenes if scene.fold != fold], rng)

    trainer = trainer_without(folds[0] if for_good else None)
    cascade = strategy.train(trainer)

    def cascade_without(fold: int) -> Cascade:
        if strategy.ends_with_fit and len((rest := trainer.without(fold)).negatives):
            return rest.fit()
        return strategy.train(trainer_without(fold))

    trials = []
    for fold in folds:
        view = job.view(cascade if for_good else cascade_without(fold))
        trials += try_out([view], [scene for scene in scenes if scene.fold == fold], job, rng)[0]
    calibration, figures = calibrate(trials, job.spec)
    view = job.view(cascade)
    if job.spec.window.regression and any(len(s.objects) and not s.is_crop for s in scenes):
        view = attrs.evolve(view, regression=fit_boxes(positives, job.frame, rng))
    return (
        view,
        calibration,
        {
            "positives": len(trainer.positives),
            "negatives": len(trainer.negatives),
            "minings": trainer.minings,
            "objects": sum(len(scene.objects) for scene in scenes),
            "share_gated": positives.share_gated,
            "mirrored": positives.mirrored,
            "validation": figures | {"folds": len(folds)},
        },
    )


def _plugin_versions(spec: Spec) -> dict[str, str]:
    kinds = {name: kind for name, kind in TABLES.items() if issubclass(kind, Part)}
    entries = [installed().find(kind, getattr(spec, name).name) for name, kind in kinds.items()]
    return {entry.provider: entry.version for entry in entries}
