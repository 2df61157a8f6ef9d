"""Taking arguments, and failing, the way that cv2's functions do."""

import numbers
import sys
from collections.abc import Iterator, Sized
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np

from brfkit.errors import DataError, ModelError, SpecError
from brfkit.opencv.pixels import grey_from_bgr
from brfkit.support.arrays import Array, Bytes


def as_grey(image: Any) -> Bytes:
    """From an array or a cv2.UMat. None, which a failed cv2.imread gives, is an empty image."""
    if type(image).__name__ == "UMat":
        image = image.get()
    if image is None:
        return np.empty((0, 0), np.uint8)
    is_bytes = isinstance(image, np.ndarray) and image.dtype == np.uint8
    if not (is_bytes and image.shape[2:] in ((), (1,), (3,), (4,))):
        raise DataError("The image should be a uint8 array: H x W grey, or H x W x 3 BGR.")
    pixels = np.require(np.atleast_3d(image), requirements=["C", "W"])
    return grey_from_bgr(pixels) if pixels.shape[2] > 1 else pixels.reshape(pixels.shape[:2])


def as_number(name: str, value: Any, default: float) -> float:
    if not (value is None or isinstance(value, numbers.Real)):
        raise SpecError(f"{name}: expected a number, got {value!r}.")
    return default if value is None else float(value)


def as_size(name: str, value: Any) -> Array:
    if value is None or (isinstance(value, Sized) and not len(value)):
        return np.zeros(2)
    size = np.asarray(value, object)
    if size.shape != (2,):
        raise SpecError(f"{name}: expected a width and a height, got {value!r}.")
    return np.array([as_number(name, side, 0) for side in size])


@contextmanager
def failing_as_opencv() -> Iterator[None]:
    """In a program that has imported cv2, `except cv2.error` catches brfkit's errors too."""
    try:
        yield
    except (DataError, ModelError, SpecError) as error:
        theirs = getattr(sys.modules.get("cv2"), "error", None)
        if theirs is None or isinstance(error, theirs):
            raise
        ours: type = type(error)
        raise _error_of_both(ours, theirs)(*error.args) from None


@cache
def _error_of_both(ours: type, theirs: type) -> type[Exception]:
    # A worker process sends it back as brfkit's own error, since this class cannot be imported.
    return type(ours.__name__, (ours, theirs), {"__reduce__": lambda error: (ours, error.args)})
