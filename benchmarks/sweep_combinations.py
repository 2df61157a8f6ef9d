"""Training and detecting with every combination of the built-in parts, on the small job.

The AP on fresh images shows a combination that does not work. Few samples keep the whole to a few
minutes, so the times compare the parts and are not those of the default spec.
"""

import itertools
import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np
from numba.core import event

import brfkit
from benchmarks.measuring import heading, row
from benchmarks.sweep_data import JOBS
from brfkit.parts.hookspecs import PROJECT
from brfkit.parts.part import Part
from brfkit.parts.registry import installed
from brfkit.training.spec import TABLES

_SMALL = {
    "samples.positives": 600,
    "samples.negatives": 600,
    "booster.stage_negatives": 600,
    "verifier.examples": 5000,
    # These scenes are so easy that validation would drop any verifier.
    "validation.keep_verifier": "always",
}
"""Each of these is set if the combination's parts have that option."""


class _Figures(NamedTuple):
    training_seconds: float
    detection_ms: float
    ap: float


_TITLES, _DIGITS = ("Training, s", "Detection, ms an image", "AP"), (2, 2, 3)


def combinations() -> None:
    """A row for each combination, and then each part's median and range."""
    names = {
        table: [own.part.name for own in installed().of_kind(kind) if own.provider == PROJECT]
        for table, kind in TABLES.items()
        if issubclass(kind, Part)
    }
    data, fresh = JOBS["small"].scenes(), JOBS["small"].scenes(seed=1)
    measured: list[tuple[dict[str, str], _Figures]] = []
    heading(*map(str.capitalize, names), *_TITLES)
    for choice in itertools.product(*names.values()):
        parts = dict(zip(names, choice, strict=True))
        try:
            figures = _measure(_small_spec(parts), data, fresh)
        except brfkit.BrfkitError as error:
            row(*choice, f"Fails: {error}", "", "")
        else:
            measured.append((parts, figures))
            row(*choice, *map("{:.{}f}".format, figures, _DIGITS, strict=True))

    heading("Part", "Combinations", *_TITLES)
    for table in names:
        for name in names[table]:
            own = [figures for parts, figures in measured if parts[table] == name]
            row(
                f"{table} `{name}`",
                len(own),
                *map(_median_and_range, np.transpose(own), _DIGITS, strict=True),
            )


def _small_spec(parts: Mapping[str, str]) -> brfkit.Spec:
    spec = brfkit.load_spec({table: {"name": name} for table, name in parts.items()})
    options = {f"{table}.{key}" for table, own in spec.to_dict().items() for key in own}
    return brfkit.load_spec(spec, {key: value for key, value in _SMALL.items() if key in options})


def _measure(spec: brfkit.Spec, data: brfkit.Dataset, fresh: brfkit.Dataset) -> _Figures:
    detector, training = _without_compiling(partial(brfkit.train, data, spec, threads=1))
    # This also lays the model out, which its first detection would otherwise be charged for.
    ap = brfkit.evaluate(detector, fresh, threads=1).overall.ap
    _, detection = _without_compiling(lambda: [detector.detect(e.image, threads=1) for e in fresh])
    return _Figures(training, 1000 * detection / len(fresh), ap or 0)


def _without_compiling[Result](work: Callable[[], Result]) -> tuple[Result, float]:
    """The result and its processor seconds, from a second call if the first loaded a kernel."""
    for _ in range(2):
        with event.install_recorder("numba:compiler_lock") as compiling:
            start = time.process_time()
            result, seconds = work(), time.process_time() - start
        if not compiling.buffer:
            break
    return result, seconds


def _median_and_range(values: np.ndarray, digits: int) -> str:
    low, median, high = (f"{value:.{digits}f}" for value in np.percentile(values, (0, 50, 100)))
    return f"{median} ({low} to {high})"
