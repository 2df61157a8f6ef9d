"""What a second thread gains, beside what a second process does on the same machine."""

from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from PIL import Image

import brfkit
from benchmarks.measuring import heading, row, timed
from benchmarks.tasks import tasks

_FRAMES = 100


def run(root: Path) -> None:
    faces, bolts = (
        tasks(root)["faces"].read,
        partial(brfkit.read_dataset, root / "wide/bolts", "train"),
    )
    photograph = Image.open(tasks(root)["faces"].tests[0].read().examples[0].image)
    frame = np.asarray(photograph.convert("RGB").resize((1920, 1080)))
    heading("Work", "One thread, s", "Gain of two threads", "Gain of two processes", "Share")
    for name, (work, rounds) in {
        "Faces in a 1080p frame": (partial(_detect, brfkit.train(faces()), frame), 5),
        "Training on bolts, with a verifier": (partial(_train, bolts), 3),
        "Training on Caltech faces, with folds": (partial(_train, tasks(root)["caltech"].read), 7),
        "Training on web faces, one fit": (partial(_train, faces), 3),
    }.items():
        alone, threaded, pair = _in_turns(work, rounds)
        threads, processes = alone / threaded, 2 * alone / pair
        row(
            name,
            f"{alone:.3g}",
            f"{threads:.2f}x",
            f"{processes:.2f}x",
            f"{threads / processes:.0%}",
        )


def _in_turns(work, rounds: int) -> list[float]:
    """The median seconds with one thread, with two, and in each of two processes at once."""
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        list(pool.map(work, [1, 1]))  # Loads the kernels.
        seconds = [
            [np.mean(list(pool.map(work, threads))) for threads in ([1], [2], [1, 1])]
            for _ in range(rounds)
        ]
    return np.median(seconds, axis=0).tolist()


def _detect(detector: brfkit.Detector, frame, threads: int) -> float:
    return np.median([timed(detector.detect, frame, threads=threads)[1] for _ in range(_FRAMES)])


def _train(read, threads: int) -> float:
    return timed(lambda: brfkit.train(read(), threads=threads))[1]
