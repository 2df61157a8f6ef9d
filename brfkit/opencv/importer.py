"""Opening a cascade file as a detector."""

from pathlib import Path

import attrs

from brfkit.opencv.lowering import lower
from brfkit.opencv.xml_reader import read_cascade
from brfkit.plugin import Detector, Importer
from brfkit.settings import ScanSettings

_STRIDE = 2
_LEVELS_PER_OCTAVE = 5


@attrs.frozen
class OpenCvImporter(Importer):
    """Haar and LBP cascades from OpenCV: stumps, trees, tilted features and the old layout."""

    name = "opencv"
    suffix = ".xml"

    def load(self, path: Path) -> Detector:
        return Detector((lower(read_cascade(path), _STRIDE),), ScanSettings(_LEVELS_PER_OCTAVE))
