"""What plugins import. Readers will also want the helpers in `brfkit.datasets`."""

from brfkit.arrays import Array, Bytes, Floats, Rng
from brfkit.cascade import (
    COLUMN,
    MAX_TESTS,
    PLANE,
    ROW,
    TABLE_UNIT,
    WEIGHT,
    Cascade,
    Split,
    WeakLearner,
)
from brfkit.contracts import Booster, Bootstrap, Exporter, Feature, Importer, Learner, Part, Reader
from brfkit.datasets.collector import Collector
from brfkit.datasets.dataset import Dataset, Example
from brfkit.datasets.labels import Label, is_true, number
from brfkit.errors import DataError, ModelError, PluginError, SpecError, suggest
from brfkit.graph import Tensor
from brfkit.hookspecs import hookimpl
from brfkit.kernels.jit import inlined, kernel
from brfkit.options import option
from brfkit.registry import using_parts
from brfkit.runtime.detector import Detections, Detector
from brfkit.training.boosting import Boosting, Responses, Task, sum_reached_by
from brfkit.training.mining import Mined
from brfkit.training.retraining import Retraining
from brfkit.training.samples import Samples
from brfkit.training.soft_booster import SoftBooster
from brfkit.training.trainer import Trainer
from brfkit.window import Window

__all__ = [
    "COLUMN",
    "MAX_TESTS",
    "PLANE",
    "ROW",
    "TABLE_UNIT",
    "WEIGHT",
    "Array",
    "Booster",
    "Boosting",
    "Bootstrap",
    "Bytes",
    "Cascade",
    "Collector",
    "DataError",
    "Dataset",
    "Detections",
    "Detector",
    "Example",
    "Exporter",
    "Feature",
    "Floats",
    "Importer",
    "Label",
    "Learner",
    "Mined",
    "ModelError",
    "Part",
    "PluginError",
    "Reader",
    "Responses",
    "Retraining",
    "Rng",
    "Samples",
    "SoftBooster",
    "SpecError",
    "Split",
    "Task",
    "Tensor",
    "Trainer",
    "WeakLearner",
    "Window",
    "hookimpl",
    "inlined",
    "is_true",
    "kernel",
    "number",
    "option",
    "suggest",
    "sum_reached_by",
    "using_parts",
]
