"""What features, exporters and importers need: a model and its parts."""

from brfkit.datasets.dataset import DEFAULT_LABEL
from brfkit.exchange import Exported, Exporter, ExportRequest, Importer
from brfkit.model.box_regression import BoxRegression
from brfkit.model.calibration import Calibration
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
from brfkit.model.frame import Frame
from brfkit.model.graph import Graph, Tensor
from brfkit.model.graph_file import onnx_file
from brfkit.model.layers import Convolution, Pooling
from brfkit.model.patch import Patch
from brfkit.model.scan_settings import ScanSettings
from brfkit.model.stored_features import feature_named
from brfkit.model.verification import Look, Network, Verification
from brfkit.model.view import View
from brfkit.model.window import Window
from brfkit.runtime import conventions
from brfkit.runtime.detections import Detections
from brfkit.runtime.detector import Detector

__all__ = [  # noqa: RUF022
    # The contracts.
    "ExportRequest",
    "Exported",
    "Exporter",
    "Feature",
    "FeatureKernel",
    "Importer",
    "scratch_for",
    # A detector, and what it finds.
    "DEFAULT_LABEL",
    "Calibration",
    "Detections",
    "Detector",
    "ScanSettings",
    # Its views.
    "BoxRegression",
    "Cascade",
    "Frame",
    "feature_named",
    "Split",
    "View",
    "WeakLearner",
    "Window",
    "COLUMN",
    "MAX_TESTS",
    "PLANE",
    "ROW",
    "TABLE_UNIT",
    "WEIGHT",
    # Its verifier.
    "Convolution",
    "Look",
    "Network",
    "Patch",
    "Pooling",
    "Verification",
    # For running it elsewhere.
    "Graph",
    "Tensor",
    "conventions",
    "onnx_file",
]
