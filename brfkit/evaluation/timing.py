"""Running any detector over a data set against the clock."""

import time
from collections.abc import Callable
from typing import TypeVar

from brfkit.datasets.dataset import Dataset
from brfkit.media.images import read_image
from brfkit.media.tones import ToneRange
from brfkit.support.arrays import Bytes

Found = TypeVar("Found")


def timed_detections(
    detect: Callable[[Bytes], Found],
    data: Dataset,
    repeats: int = 1,
    tones: ToneRange | None = None,
) -> tuple[list[Found], float]:
    """Each example's detections, and the mean seconds that an image took.

    Decoding is left out, and so is a first call that may compile. With `repeats`, an image counts
    its quickest run, which sheds most of the noise from other programs.
    """
    found, seconds = [], 0.0
    for index, example in enumerate(data):
        image, times = read_image(example.image, tones), []
        if index == 0:
            detect(image)
        for _ in range(repeats):
            start = time.perf_counter()
            detections = detect(image)
            times.append(time.perf_counter() - start)
        found.append(detections)
        seconds += min(times)
    return found, seconds / max(len(data), 1)
