"""Timing a call without numba's compiling, and any detector over a data set."""

import time
from collections.abc import Callable
from functools import partial

from numba.core import event

from brfkit.datasets.dataset import Dataset
from brfkit.media.images import read_image
from brfkit.media.tones import ToneRange
from brfkit.support.arrays import Bytes


def timed[Result](work: Callable[[], Result]) -> tuple[Result, float]:
    """The result, and the seconds that it took apart from compiling and loading kernels."""
    compiling: list[float] = []
    with event.install_timer("numba:compiler_lock", compiling.append):
        start = time.perf_counter()
        result, seconds = work(), time.perf_counter() - start
    return result, seconds - sum(compiling)


def timed_detections[Result](
    detect: Callable[[Bytes], Result],
    data: Dataset,
    repeats: int = 1,
    tones: ToneRange | None = None,
) -> tuple[list[Result], float]:
    """Each example's detections, and the mean seconds that an image took.

    Decoding is left out, and so is one extra first call, in which a detector sets itself up. With
    `repeats`, an image counts its quickest run, which sheds most of the noise from other programs.
    """
    found, seconds = [], 0.0
    for index, example in enumerate(data):
        image = read_image(example.image, tones)
        if index == 0:
            detect(image)
        results, times = zip(*(timed(partial(detect, image)) for _ in range(repeats)), strict=True)
        found.append(results[0])
        seconds += min(times)
    return found, seconds / max(len(data), 1)
