"""The comparisons that several kinds of check make."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from unittest import SkipTest

import numpy as np

from brfkit.exporters.onnx.exporter import Onnx, OnnxRunner
from brfkit.model.cascade import Cascade
from brfkit.plugin import same_detections
from brfkit.runtime.detector import Detector
from brfkit.support.arrays import Array, Bytes
from brfkit.testing.failure import require


def same_cascades(first: Cascade, second: Cascade) -> bool:
    return all(
        np.array_equal(getattr(first, field.name), getattr(second, field.name))
        for field in Cascade.__attrs_attrs__
    )


@contextmanager
def untouched(culprit: str, arrays: dict[str, Array]) -> Iterator[None]:
    """Fail if the block changes one of these arrays."""
    copies = {name: array.copy() for name, array in arrays.items()}
    yield
    for name, array in arrays.items():
        require(
            np.array_equal(array, copies[name]),
            f"{culprit} changed {name} in place, and brfkit uses that array again. Work on a copy.",
        )


def require_same_in_onnx(detector: Detector, image: Bytes, message: str) -> None:
    """Skips the check where it cannot be made."""
    if find_spec("onnxruntime") is None:
        raise SkipTest("onnxruntime is not installed.")
    exported = OnnxRunner(Onnx().export(detector, None, None), detector.labels)
    require(same_detections(exported.detect(image, 0), detector.detect(image, 0)), message)
