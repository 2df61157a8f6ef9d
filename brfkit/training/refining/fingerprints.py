"""Recognising the images that a model was trained on, wherever they have moved."""

import os
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from brfkit.datasets.dataset import Dataset, Example
from brfkit.media.images import read_image
from brfkit.model.model import Model
from brfkit.support.arrays import Array, Mask

SCHEME = {"fingerprints": "whole-content"}
"""Goes into a model's record. A model without it has checksums of only each file's start."""
_BLOCK = 2**16


def fingerprints(data: Dataset) -> Array:
    """A uint32 for each example. It is odd if the image has objects of interest."""
    return _fingerprints(data, _of_whole_file)


def recognise(model: Model, data: Dataset) -> tuple[Array, Mask]:
    """Each example's fingerprint as this model would hold it, and which examples are new to it."""
    whole = fingerprints(data)
    if SCHEME.items() <= model.record.items():
        return whole, ~np.isin(whole, model.fingerprints)
    starts = _fingerprints(data, _of_length_and_start)
    # Of different files that start alike, any may be new, so each is searched for mistakes.
    distinct = starts[np.unique(whole, return_index=True)[1]]
    values, counts = np.unique(distinct, return_counts=True)
    return starts, ~np.isin(starts, model.fingerprints) | np.isin(starts, values[counts > 1])


def _fingerprints(data: Dataset, of_file: Callable[[Path], int]) -> Array:
    def checksum(example: Example) -> int:
        if isinstance(example.image, str | os.PathLike):
            return of_file(Path(example.image))
        return zlib.crc32(read_image(example.image).tobytes())

    wanted = set(data.labels)
    return np.array(
        [checksum(example) & ~1 | (not wanted.isdisjoint(example.labels)) for example in data],
        np.uint32,
    )


def _of_whole_file(path: Path) -> int:
    checksum = 0
    with path.open("rb", buffering=0) as file:
        for block in iter(partial(file.read, _BLOCK), b""):
            checksum = zlib.crc32(block, checksum)
    return checksum


def _of_length_and_start(path: Path) -> int:
    with path.open("rb") as file:
        return zlib.crc32(file.read(_BLOCK), file.seek(0, os.SEEK_END) % 2**32)
