"""Carrying out one run, wherever the executor puts it."""

import tempfile
import threading
from functools import partial
from pathlib import Path
from typing import Any

from brfkit.errors import BrfkitError
from brfkit.evaluation.label_names import likely_names
from brfkit.evaluation.timing import timed
from brfkit.exchange import load
from brfkit.runtime.detector import Detector
from brfkit.studies.keys import Keys
from brfkit.studies.measuring import measure_detector
from brfkit.studies.runs import Run, Training
from brfkit.studies.study import Test
from brfkit.training.train import train

type Result = dict[str, Any]
"""`model`: its figures. `tests`: what `measure_detector` gives for each test set."""

_ONE_RUN_AT_A_TIME = threading.Lock()
"""A worker may have many threads, and two runs at once would disturb each other's timings."""


def perform(run: Run, key: str) -> Result:
    with _ONE_RUN_AT_A_TIME:
        _check_inputs(run, key)
        if isinstance(run.model, Training):
            spec, data, seed = run.model.spec, run.model.data, run.model.seed
            detector, seconds = timed(partial(train, data, spec, seed, threads=1))
        else:
            detector, seconds = load(run.model), None
        model = {
            "train_seconds": seconds,
            "model_bytes": _saved_size(detector),
            "weak_learners": sum(len(view.cascade) for view in detector.views),
        }
        tests = [_try_on(test, detector) for test in run.data.tests]
        _check_inputs(run, key)
    return {"model": model, "tests": tests}


def _check_inputs(run: Run, key: str) -> None:
    if Keys().of(run) != key:
        raise BrfkitError(
            "The worker's files or versions are not those that the study began with. Give every "
            "worker the same data and packages, and run the study again."
        )


def _saved_size(detector: Detector) -> int:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.brf")
        detector.save(path)
        return path.stat().st_size


def _try_on(test: Test, detector: Detector) -> dict[str, Any]:
    names, thresholds = likely_names(detector.labels, test.data), detector.thresholds
    if test.data.labels:
        # Every model is measured on the same classes. A class that it does not have scores 0.
        own = {name: label for label, name in names.items()}
        labels = [own.get(name, name) for name in test.data.labels]
        thresholds = {label: thresholds.get(label, 1.0) for label in labels}
    return measure_detector(detector, test.data, test.protocol, thresholds, names)
