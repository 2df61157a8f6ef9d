"""OpenCV's cascade files, read and written without OpenCV, and a stand-in for its classifier.

Every other name is the installed OpenCV's, so a program can say `import brfkit.opencv as cv2`.
"""

from importlib import import_module
from typing import Any

from brfkit.opencv.classifier import CascadeClassifier

__all__ = ["CascadeClassifier"]

# The values of `flags`, which OpenCV 5 no longer has.
CASCADE_DO_CANNY_PRUNING, CASCADE_SCALE_IMAGE = 1, 2
CASCADE_FIND_BIGGEST_OBJECT, CASCADE_DO_ROUGH_SEARCH = 4, 8


def __getattr__(name: str) -> Any:
    if name.startswith("_") and name != "__version__":
        raise AttributeError(f"module 'brfkit.opencv' has no attribute {name!r}")
    try:
        return getattr(import_module("cv2"), name)
    except ImportError as error:
        raise AttributeError(f"brfkit.opencv takes {name!r} from OpenCV: {error}") from None
