"""Training: for each label, choose a window, validate, and fit."""

import json
import math
import zlib
from typing import Any

import attrs
import numpy as np

from brfkit.arrays import Mask
from brfkit.contracts import Part
from brfkit.datasets.dataset import Dataset
from brfkit.datasets.read import PathLike, read_dataset
from brfkit.errors import DataError, SpecError
from brfkit.parallel import thread_count
from brfkit.progress import Progress
from brfkit.registry import installed
from brfkit.runtime.detector import Detector
from brfkit.runtime.head import Head
from brfkit.spec import TABLES, Spec, SpecSource, load_spec
from brfkit.training.folds import choose_folds
from brfkit.training.mining import Miner
from brfkit.training.positives import cut_positives
from brfkit.training.scenes import ImageStore, Scene
from brfkit.training.trainer import Trainer
from brfkit.training.validation import calibrate, try_out
from brfkit.training.window_choice import Geometry, choose_geometry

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
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise SpecError(f"seed: expected a whole number from 0, got {seed!r}.")
    data = data if isinstance(data, Dataset) else read_dataset(data)
    counts = data.counts()
    left_out = {label: count for label, count in counts.items() if count < MIN_OBJECTS}
    if len(left_out) == len(counts):
        raise DataError(
            f"Training needs at least {MIN_OBJECTS} objects of one label, and the data has "
            f"{counts or 'none'}. Give labelled images, or cut-out objects with --crops DIR."
        )
    for label, count in left_out.items():
        progress.note(f"{label!r} is left out: it has {count} of the {MIN_OBJECTS} boxes needed.")

    labels = [label for label in counts if label not in left_out]
    geometries = [choose_geometry(data, label, spec) for label in labels]
    store = ImageStore(geometries, spec.scan.levels_per_octave)
    heads, summaries = [], {}
    for label, geometry in zip(labels, geometries, strict=True):
        scenes = [store.scene(example, label, geometry) for example in data]
        head, summary = _train_head(label, scenes, geometry, spec, int(seed), threads, progress)
        heads.append(head)
        summaries[label] = summary | {"out_of_reach": counts[label] - summary["objects"]}
    record = {
        "spec": spec.to_dict(),
        "seed": int(seed),
        "plugins": _plugin_versions(spec),
        "training": {"images": len(data), "classes": summaries, "left_out": left_out},
    }
    return Detector(tuple(heads), spec.scan, json.dumps(record))


def _train_head(
    label: str,
    scenes: list[Scene],
    geometry: Geometry,
    spec: Spec,
    seed: int,
    threads: int,
    progress: Progress,
) -> tuple[Head, dict[str, Any]]:
    frame = geometry.frame
    # Seeded by label, so that a head does not depend on which others are trained with it.
    rng = np.random.default_rng([seed, zlib.crc32(label.encode(errors="replace"))])
    sample_bytes = math.prod(frame.footprint) * frame.dtype.itemsize
    capacity = max(int(spec.samples.megabytes * 2**20 / sample_bytes / 2), 100)
    positives, owners = cut_positives(scenes, geometry, spec, capacity, rng, threads, progress)

    def fit(chosen: Mask) -> tuple[Head, Trainer]:
        miner = Miner([scenes[i] for i in np.flatnonzero(chosen)], geometry, spec, threads, progress)
        own = positives if chosen.all() else positives.select(chosen[owners])
        trainer = Trainer(own, miner, capacity, rng)
        return Head(label, frame, spec.bootstrap.train(trainer), geometry.min_size), trainer

    everything = np.ones(len(scenes), bool)
    folds, again_on_all = choose_folds(scenes, spec.validation.share, rng)
    trials = []
    for held_out in folds:
        head, trainer = fit(~held_out)
        unseen = [scenes[index] for index in np.flatnonzero(held_out)]
        trials += try_out(head, unseen, geometry, spec, rng, threads, progress)
    if again_on_all:
        head, trainer = fit(everything)
    if not folds:
        trials = try_out(head, scenes, geometry, spec, rng, threads, progress)
    calibration, figures = calibrate(trials, spec)
    return attrs.evolve(head, calibration=calibration), {
        "objects": sum(len(scene.objects) for scene in scenes),
        "positives": len(trainer.positives),
        "negatives": len(trainer.negatives),
        "minings": trainer.minings,
        "validation": figures | {"folds": len(folds)} if folds else None,
    }


def _plugin_versions(spec: Spec) -> dict[str, str]:
    kinds = {name: kind for name, kind in TABLES.items() if issubclass(kind, Part)}
    entries = [installed().find(kind, getattr(spec, name).name) for name, kind in kinds.items()]
    return {entry.provider: entry.version for entry in entries}
