"""Training: choose the views and the folds, train the better kind of detector, and record how."""

import json
import math
from functools import partial
from itertools import chain

import attrs
import numpy as np
from threadpoolctl import threadpool_limits

from brfkit.datasets.dataset import Dataset
from brfkit.datasets.read import PathLike, as_dataset
from brfkit.errors import DataError, SpecError
from brfkit.media.notebook import default_progress
from brfkit.media.tones import learn_tone_range
from brfkit.parts.part import Part
from brfkit.parts.registry import installed
from brfkit.runtime.detector import Detector
from brfkit.support.progress import Progress
from brfkit.training.any_angle import turned_copies
from brfkit.training.choice import train_the_better
from brfkit.training.few_labels.missing_labels import note_missing_labels
from brfkit.training.refining.fingerprints import SCHEME, fingerprints
from brfkit.training.run import Run
from brfkit.training.sampling.image_store import ImageStore
from brfkit.training.spec import TABLES, Spec, SpecSource, load_spec
from brfkit.training.streams import Stream
from brfkit.training.verified import proposing_geometries
from brfkit.training.window_choice import choose_geometries

MIN_OBJECTS, _STRAY_SHARE = 3, 0.06
"""A label with fewer objects, and under this share of the commonest one's, is taken for a slip."""


def train(
    data: Dataset | PathLike,
    spec: SpecSource = "default",
    seed: int = 0,
    *,
    any_angle: bool = False,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Detector:
    """Train a detector for every label of interest in `data`.

    spec: a preset's name, a TOML file, a mapping or a Spec.
    seed: the same seed gives the same model, whatever `threads` is.
    any_angle: the objects are upright here, but must be found however they are turned.
    """
    spec, progress = load_spec(spec), progress or default_progress()
    if any_angle and not spec.verifier.takes_candidates:
        raise SpecError("any_angle: angles come from a verifier, so verifier.name must name one.")
    data, left_out = _without_rare_labels(as_dataset(data), progress)
    tones = learn_tone_range([example.image for example in data])
    if any_angle:
        turned, sources = turned_copies(data, tones, Stream(seed).rng("angles"))
    seen = turned if any_angle else data
    geometries = {label: choose_geometries(seen, [label], spec) for label in data.labels}
    proposing = proposing_geometries(seen, spec) if spec.verifier.takes_candidates else []
    views = [*chain(*geometries.values()), *proposing]
    store_of = partial(
        ImageStore.for_views,
        geometries=views,
        levels_per_octave=spec.scan.levels_per_octave,
        tones=tones,
    )

    # BLAS's own threads gain nothing at these sizes, and stall for seconds on a busy machine.
    with threadpool_limits(1, "blas"):
        run = Run.start(spec, store_of(data), seed, threads, progress)
        if any_angle:
            # Copies of one image share its fold.
            run = attrs.evolve(
                run, store=store_of(turned), folds=[run.folds[index] for index in sources]
            )
        detector, classes, reason = train_the_better(run, geometries, proposing, any_angle)
        note_missing_labels(run, geometries, classes)
    summary = {"images": len(data), "classes": classes, "left_out": left_out, "verifier": reason}
    record = {
        "spec": spec.to_dict(),
        "seed": int(seed),
        "plugins": _plugin_versions(spec),
        "training": summary,
    }
    prints = np.unique(fingerprints(data))
    return attrs.evolve(
        detector, tones=tones, record_json=json.dumps(record | SCHEME), fingerprints=prints
    )


def _without_rare_labels(data: Dataset, progress: Progress) -> tuple[Dataset, dict[str, int]]:
    """The data with the labels that have enough objects, and the counts of the others."""
    counts = data.counts()
    if not (most := max(counts.values(), default=0)):
        raise DataError(
            "Training needs at least one object, and the data has none. Give labelled images, or "
            "cut-out objects with --crops DIR."
        )
    needed = min(MIN_OBJECTS, math.ceil(_STRAY_SHARE * most))
    left_out = {label: count for label, count in counts.items() if count < needed}
    for label, count in left_out.items():
        progress.note(f"{label!r} is left out: it has {count} of the {needed} boxes needed.")
    return data.select(label for label in counts if label not in left_out), left_out


def _plugin_versions(spec: Spec) -> dict[str, str]:
    kinds = {name: kind for name, kind in TABLES.items() if issubclass(kind, Part)}
    entries = [installed().find(kind, getattr(spec, name).name) for name, kind in kinds.items()]
    return {entry.provider: entry.version for entry in entries}
