"""Recognising the images that a model was trained on, wherever they have moved."""

import os
import zlib
from pathlib import Path

import numpy as np

from brfkit.datasets.dataset import Dataset, Example
from brfkit.media.images import read_image
from brfkit.support.arrays import Array

_BYTES_READ = 2**16


def fingerprints(data: Dataset) -> Array:
    """A uint32 for each example. It is odd if the image has objects of interest."""
    wanted = set(data.labels)
    return np.array(
        [_checksum(example) & ~1 | (not wanted.isdisjoint(example.labels)) for example in data],
        np.uint32,
    )


def _checksum(example: Example) -> int:
    if isinstance(example.image, str | os.PathLike):
        with Path(example.image).open("rb") as file:
            return zlib.crc32(file.read(_BYTES_READ), file.seek(0, os.SEEK_END) % 2**32)
    return zlib.crc32(read_image(example.image).tobytes())
