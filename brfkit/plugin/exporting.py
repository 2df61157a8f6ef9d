"""What an exporter needs to emit brfkit's own pipeline as machine code."""

from brfkit.kernels import processor
from brfkit.kernels.capture import capture_modules
from brfkit.runtime import pipeline
from brfkit.runtime.agreement import same_detections
from brfkit.runtime.candidates import COUNT
from brfkit.runtime.octaves import Octaves, Picture, octaves_bytes
from brfkit.runtime.runner import BAND_CELLS, Arguments
from brfkit.support.extras import require_extra
from brfkit.version import __version__ as BRFKIT_VERSION

__all__ = [
    "BAND_CELLS",
    "BRFKIT_VERSION",
    "COUNT",
    "Arguments",
    "Octaves",
    "Picture",
    "capture_modules",
    "octaves_bytes",
    "pipeline",
    "processor",
    "require_extra",
    "same_detections",
]
