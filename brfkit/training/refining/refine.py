"""Improving a saved detector with the images that it gets wrong."""

import json
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import attrs
from threadpoolctl import threadpool_limits

from brfkit.datasets.dataset import Dataset
from brfkit.datasets.read import PathLike, as_dataset
from brfkit.errors import DataError, ModelError
from brfkit.evaluation.label_names import names_in_data
from brfkit.media.notebook import default_progress
from brfkit.runtime.detector import Detector
from brfkit.support.arrays import Mask
from brfkit.support.progress import Progress
from brfkit.training.any_angle import turned_copies
from brfkit.training.geometry import Geometry
from brfkit.training.refining import DEFAULT_STRATEGY
from brfkit.training.refining.counting import figures
from brfkit.training.refining.fingerprints import recognise
from brfkit.training.refining.improving import Result, improve
from brfkit.training.refining.original_data import check_original_data
from brfkit.training.run import Run, workers_for
from brfkit.training.sampling.image_store import ImageStore
from brfkit.training.sampling.job import expected_megabytes
from brfkit.training.spec import Spec, load_spec
from brfkit.training.streams import Stream
from brfkit.training.verified import proposing_spec
from brfkit.training.workers import Workers


def refine(
    detector: Detector,
    data: Dataset | PathLike,
    strategy: str = DEFAULT_STRATEGY,
    seed: int = 0,
    *,
    overrides: Iterable[str] | Mapping[str, Any] = (),
    threads: int | None = None,
    progress: Progress | None = None,
) -> Detector:
    """A new detector that makes fewer mistakes on the new images in `data`.

    data: the original training images, which are recognised, together with the new ones.
    strategy: the name of a bootstrap. `overrides` change the model's spec as in `load_spec`.

    `record["refinements"][-1]` of the result holds the figures before and after, and under
    "results" whether each class was "refined", "unchanged", or refined by a "gentler" strategy,
    which "fallback" names.
    """
    record, data = detector.record, as_dataset(data)
    spec, is_changed = _spec_of(detector, strategy, overrides)
    names = names_in_data(detector.labels, data)
    data = attrs.evolve(data, labels=names.values())
    given, is_new = recognise(detector, data)
    check_original_data(detector, data, given, spec.bootstrap)

    workers = workers_for(spec, threads, progress or default_progress())
    how = _with_verifier if detector.verification else _class_by_class
    with threadpool_limits(1, "blas"):
        refined, results = how(
            detector, data, is_new, is_changed or not is_new.any(), spec, seed, workers
        )
    entry = {
        "bootstrap": spec.to_dict()["bootstrap"],
        "fallback": spec.bootstrap.fallback,
        "seed": int(seed),
        "results": dict(zip(detector.labels, results, strict=True)),
    }
    entry |= {"images": len(data), "new_images": int(is_new.sum())}
    entry |= figures({"before": detector, "after": refined}, data, is_new, names, workers)
    record["refinements"] = [*record.get("refinements", []), entry]
    return attrs.evolve(refined, record_json=json.dumps(record))


def _spec_of(
    detector: Detector, strategy: str, overrides: Iterable[str] | Mapping[str, Any]
) -> tuple[Spec, bool]:
    """The spec to refine with, and whether the overrides ask for a different kind of model."""
    if "spec" not in detector.record:
        raise ModelError("This model was not trained by brfkit, so it cannot be refined.")
    # Only the packages that take part need be installed.
    unused = {} if detector.verification else {"verifier.name": "none"}
    stored = load_spec(detector.record["spec"], {"bootstrap.name": strategy} | unused)
    spec = load_spec(stored, overrides)
    for table in ("feature", "window", "scan"):
        if getattr(spec, table) != getattr(stored, table):
            raise DataError(f"{table}: refining cannot change this table. Train a new model.")
    if spec.verifier.name != stored.verifier.name:
        raise DataError("verifier: refining cannot add, drop or replace one. Train a new model.")
    return spec, attrs.evolve(spec, bootstrap=stored.bootstrap) != stored


def _class_by_class(
    detector: Detector,
    data: Dataset,
    is_new: Mask,
    is_forced: bool,
    spec: Spec,
    seed: int,
    workers: Workers,
) -> tuple[Detector, Sequence[Result]]:
    """The refined detector, and what became of each class."""
    geometries = [Geometry(view.frame, view.min_size) for view in detector.views]
    store = ImageStore.for_views(data, geometries, spec.scan.levels_per_octave, detector.tones)
    run = Run(spec, detector.scan, store, (), Stream(seed).child("refining"), workers)
    alone = [
        Detector.of([view for view in detector.views if view.label == label], detector.scan, own)
        for label, own in zip(detector.labels, detector.calibrations, strict=True)
    ]
    tasks = [
        partial(improve, run, old, [name], is_new, is_forced)
        for old, name in zip(alone, data.labels, strict=True)
    ]
    parts, results = zip(*workers.run(tasks, expected_megabytes(geometries, spec)), strict=True)
    views = tuple(view for own in parts for view in own.views)
    calibrations = tuple(own.calibrations[0] for own in parts)
    return attrs.evolve(detector, views=views, calibrations=calibrations), results


def _with_verifier(
    detector: Detector,
    data: Dataset,
    is_new: Mask,
    is_forced: bool,
    spec: Spec,
    seed: int,
    workers: Workers,
) -> tuple[Detector, Sequence[Result]]:
    """As `_class_by_class`, for classes that share their views and their networks."""
    stream = Stream(seed).child("refining")
    if detector.verification and detector.verification.orientation == "heading":
        data, sources = turned_copies(data, detector.tones, stream.rng("angles"))
        is_new = is_new[sources]
    # A verifier's patch has more detail than a window, so one more octave is kept.
    scale = 2 * max(view.frame.window.box_side / view.min_size for view in detector.views)
    store = ImageStore(data, detector.channels, scale, detector.tones)
    run = Run(proposing_spec(spec), detector.scan, store, (), stream, workers)
    refined, result = improve(run, detector, data.labels, is_new, is_forced)
    return refined, [result] * len(detector.labels)
