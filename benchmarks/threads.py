"""What a second thread gains, beside what a second process does on the same machine."""

from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from PIL import Image

import brfkit
from benchmarks.measuring import heading, row, timed, timed_training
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
    for name, work in {
        "Faces in a 1080p frame": partial(_detect, brfkit.train(faces()), frame),
        "Training on bolts, with a verifier": partial(_train, bolts),
        "Training on Caltech faces, with folds": partial(_train, tasks(root)["caltech"].read),
        "Training on web faces, one fit": partial(_train, faces),
    }.items():
        (alone,), (threaded,), pair = (
            _at_once(work, [1]),
            _at_once(work, [2]),
            _at_once(work, [1, 1]),
        )
        threads, processes = alone / threaded, 2 * alone / np.mean(pair)
        row(
            name,
            f"{alone:.3g}",
            f"{threads:.2f}x",
            f"{processes:.2f}x",
            f"{threads / processes:.0%}",
        )


def _at_once(work, threads: list[int]) -> list[float]:
    """The seconds of each of some new processes, which have these numbers of threads."""
    with ProcessPoolExecutor(len(threads), get_context("spawn")) as pool:
        return list(pool.map(work, threads))


def _detect(detector: brfkit.Detector, frame, threads: int) -> float:
    return np.median([timed(detector.detect, frame, threads=threads)[1] for _ in range(_FRAMES)])


def _train(read, threads: int) -> float:
    return timed_training(read, "default", 1, threads)[0][1]
