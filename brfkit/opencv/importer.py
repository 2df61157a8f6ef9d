"""Opening a cascade file as a detector."""

from pathlib import Path

import attrs

from brfkit.model.scan_settings import ScanSettings
from brfkit.opencv.lowering import calibration_of, lower
from brfkit.opencv.xml_reader import read_cascade
from brfkit.plugin import Detector, Importer

_STRIDE = 2
_LEVELS_PER_OCTAVE = 5


@attrs.frozen
class OpenCvImporter(Importer):
    """Haar and LBP cascades from OpenCV: stumps, trees, tilted features and the old layout."""

    name = "opencv"
    suffix = ".xml"

    def load(self, path: Path) -> Detector:
        file = read_cascade(path)
        view = lower(file, _STRIDE)
        calibration = calibration_of(view.cascade, file.is_lbp)
        return Detector.of([view], ScanSettings(_LEVELS_PER_OCTAVE), calibration)
