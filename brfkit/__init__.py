"""Boosted sliding-window object detectors that train in seconds on a CPU."""

import importlib
from typing import TYPE_CHECKING, Any

from brfkit.errors import BrfkitError, DataError, ModelError, PluginError, SpecError
from brfkit.support.progress import Progress
from brfkit.version import __version__

if TYPE_CHECKING:
    from brfkit.datasets.dataset import Dataset, Example
    from brfkit.datasets.read import read_dataset
    from brfkit.evaluation.evaluate import Evaluation, evaluate, measure
    from brfkit.exchange import export, load
    from brfkit.media.images import read_image
    from brfkit.runtime.detections import Detections
    from brfkit.runtime.detector import Detector
    from brfkit.studies.comparison import compare
    from brfkit.training.refining.refine import refine
    from brfkit.training.spec import Spec, load_spec
    from brfkit.training.train import train

# Imported on first use, so that `brfkit --help` does not wait for numba.
_HOMES = {
    "Dataset": "datasets.dataset",
    "Detections": "runtime.detections",
    "Detector": "runtime.detector",
    "Evaluation": "evaluation.evaluate",
    "Example": "datasets.dataset",
    "Spec": "training.spec",
    "compare": "studies.comparison",
    "evaluate": "evaluation.evaluate",
    "export": "exchange",
    "load": "exchange",
    "load_spec": "training.spec",
    "measure": "evaluation.evaluate",
    "read_dataset": "datasets.read",
    "read_image": "media.images",
    "refine": "training.refining.refine",
    "train": "training.train",
}

__all__ = [
    "BrfkitError",
    "DataError",
    "Dataset",
    "Detections",
    "Detector",
    "Evaluation",
    "Example",
    "ModelError",
    "PluginError",
    "Progress",
    "Spec",
    "SpecError",
    "__version__",
    "compare",
    "evaluate",
    "export",
    "load",
    "load_spec",
    "measure",
    "read_dataset",
    "read_image",
    "refine",
    "train",
]


def __getattr__(name: str) -> Any:
    if name == "opencv":
        return importlib.import_module("brfkit.opencv")
    if name not in _HOMES:
        raise AttributeError(f"module 'brfkit' has no attribute {name!r}")
    return getattr(importlib.import_module(f"brfkit.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
