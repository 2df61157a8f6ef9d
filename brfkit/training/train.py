"""Training: choose each label's views, then train and validate the labels side by side."""

import json
from functools import partial
from itertools import chain

import numpy as np
from threadpoolctl import threadpool_limits

from brfkit.datasets.dataset import Dataset
from brfkit.datasets.read import PathLike, as_dataset
from brfkit.errors import DataError
from brfkit.media.tones import learn_tone_range
from brfkit.parts.part import Part
from brfkit.parts.registry import installed
from brfkit.runtime.detector import Detector
from brfkit.support.progress import Progress
from brfkit.training.job import expected_megabytes
from brfkit.training.labels import train_label
from brfkit.training.refining.fingerprints import SCHEME, fingerprints
from brfkit.training.run import Run
from brfkit.training.sampling.image_store import ImageStore
from brfkit.training.spec import TABLES, Spec, SpecSource, load_spec
from brfkit.training.window_choice import choose_geometries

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
    spec, progress = load_spec(spec), progress or Progress()
    data, left_out = _without_rare_labels(as_dataset(data), progress)
    geometries = {label: choose_geometries(data, [label], spec) for label in data.labels}
    all_geometries = list(chain(*geometries.values()))
    tones = learn_tone_range([example.image for example in data])
    store = ImageStore.for_views(data, all_geometries, spec.scan.levels_per_octave, tones)
    run = Run.start(spec, store, seed, threads, progress)

    tasks = [partial(train_label, run, label, geometries[label]) for label in data.labels]
    # BLAS's own threads gain nothing at these sizes, and stall for seconds on a busy machine.
    with threadpool_limits(1, "blas"):
        trained = run.workers.run(tasks, expected_megabytes(all_geometries, spec))

    summaries = {label: own.summary for label, own in zip(data.labels, trained, strict=True)}
    record = {
        "spec": spec.to_dict(),
        "seed": int(seed),
        "plugins": _plugin_versions(spec),
        "training": {"images": len(data), "classes": summaries, "left_out": left_out},
    }
    return Detector(
        data.labels,
        tuple(own.calibration for own in trained),
        tuple(view for own in trained for view in own.views),
        run.scan,
        tones=tones,
        record_json=json.dumps(record | SCHEME),
        fingerprints=np.unique(fingerprints(data)),
    )


def _without_rare_labels(data: Dataset, progress: Progress) -> tuple[Dataset, dict[str, int]]:
    """The data with the labels that have enough objects, and the counts of the others."""
    counts = data.counts()
    left_out = {label: count for label, count in counts.items() if count < MIN_OBJECTS}
    if len(left_out) == len(counts):
        raise DataError(
            f"Training needs at least {MIN_OBJECTS} objects of one label, and the data has "
            f"{counts or 'none'}. Give labelled images, or cut-out objects with --crops DIR."
        )
    for label, count in left_out.items():
        progress.note(f"{label!r} is left out: it has {count} of the {MIN_OBJECTS} boxes needed.")
    return data.select(label for label in counts if label not in left_out), left_out


def _plugin_versions(spec: Spec) -> dict[str, str]:
    kinds = {name: kind for name, kind in TABLES.items() if issubclass(kind, Part)}
    entries = [installed().find(kind, getattr(spec, name).name) for name, kind in kinds.items()]
    return {entry.provider: entry.version for entry in entries}
