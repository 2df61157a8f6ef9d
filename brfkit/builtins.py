"""brfkit's own parts, offered through the same hook as anyone's."""

from brfkit.boosters.discrete_cascade import DiscreteCascade
from brfkit.boosters.real_adaboost import RealAdaboost
from brfkit.bootstrap.appended_stage import AppendedStage
from brfkit.bootstrap.boundary_shift import BoundaryShift
from brfkit.bootstrap.full_retrain import FullRetrain
from brfkit.bootstrap.none import NoBootstrap
from brfkit.exporters.native.exporter import Native
from brfkit.exporters.onnx.exporter import Onnx
from brfkit.features.haar import Haar
from brfkit.features.hog import Hog
from brfkit.features.opencv import OpenCvPlanes
from brfkit.learners.random_fern import RandomFern
from brfkit.learners.threshold_stump import ThresholdStump
from brfkit.opencv.exporter import OpenCvExporter
from brfkit.opencv.importer import OpenCvImporter
from brfkit.plugin import Part, hookimpl
from brfkit.readers import READERS
from brfkit.verifiers.convnet import Convnet
from brfkit.verifiers.none import NoVerifier


@hookimpl
def register_parts() -> list[type[Part]]:
    return [
        *(Hog, Haar, OpenCvPlanes),
        *(RandomFern, ThresholdStump),
        *(RealAdaboost, DiscreteCascade),
        *(FullRetrain, AppendedStage, BoundaryShift, NoBootstrap),
        *(Convnet, NoVerifier),
        *READERS,
        *(Native, Onnx, OpenCvExporter, OpenCvImporter),
    ]
