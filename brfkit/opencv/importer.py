"""Opening a cascade file as a detector."""

from pathlib import Path

import attrs

from brfkit.opencv.lowering import calibration_of, lower, obstacle
from brfkit.opencv.reading import holds_a_cascade, read_cascade
from brfkit.plugin import Detector, Importer, ModelError, ScanSettings

_STRIDE = 2
_LEVELS_PER_OCTAVE = 5


@attrs.frozen
class OpenCvImporter(Importer):
    """Haar and LBP cascades from OpenCV: stumps, trees, tilted features and the old layout."""

    name = "opencv"
    suffix = ".xml"

    def recognises(self, path: Path) -> bool:
        return holds_a_cascade(path)

    def load(self, path: Path) -> Detector:
        file = read_cascade(path)
        if reason := obstacle(file):
            raise ModelError(
                f"{path} cannot become a brfkit model: {reason}. "
                "brfkit.opencv.CascadeClassifier runs it."
            )
        view = lower(file, _STRIDE)
        calibration = calibration_of(view.cascade, file.is_lbp)
        return Detector.of([view], ScanSettings(_LEVELS_PER_OCTAVE), calibration)
