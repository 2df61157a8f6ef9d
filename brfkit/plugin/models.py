"""What features, exporters and importers need: a model and its parts."""

from brfkit.exchange import Exporter, Importer
from brfkit.model.cascade import (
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
from brfkit.model.feature import Feature
from brfkit.model.feature_kernel import FeatureKernel, scratch_for
from brfkit.model.graph import Tensor
from brfkit.model.window import Window
from brfkit.runtime.detections import Detections
from brfkit.runtime.detector import Detector

__all__ = [
    "COLUMN",
    "MAX_TESTS",
    "PLANE",
    "ROW",
    "TABLE_UNIT",
    "WEIGHT",
    "Cascade",
    "Detections",
    "Detector",
    "Exporter",
    "Feature",
    "FeatureKernel",
    "Importer",
    "Split",
    "Tensor",
    "WeakLearner",
    "Window",
    "scratch_for",
]
