"""OpenCV's stock cascades in brfkit's stand-in and in OpenCV itself, on one thread."""

from functools import partial
from pathlib import Path

import cv2
import numpy as np

import brfkit
from benchmarks.measuring import heading, row
from brfkit.evaluation.timing import timed_detections
from brfkit.opencv import CascadeClassifier

_EVERY = 8


def run(root: Path, lbp: Path) -> None:
    cv2.setNumThreads(1)
    data = brfkit.read_dataset(root / "mit_cmu")
    data = brfkit.Dataset(data.examples[::_EVERY], data.labels)
    heading("Cascade", "Images with the same boxes", "Boxes", "OpenCV, ms", "brfkit, ms", "Ratio")
    for file in [*sorted(Path(cv2.data.haarcascades).glob("*.xml")), *sorted(lbp.glob("*.xml"))]:
        (theirs, slow), (ours, quick) = (
            timed_detections(partial(_sorted_boxes, classifier), data)
            for classifier in (cv2.CascadeClassifier(str(file)), CascadeClassifier(file, threads=1))
        )
        same = sum(first == second for first, second in zip(ours, theirs, strict=True))
        times = f"{slow * 1e3:.1f}", f"{quick * 1e3:.1f}", f"{slow / quick:.1f}x"
        row(file.stem, f"{same} of {len(data)}", sum(map(len, theirs)), *times)


def _sorted_boxes(classifier, image):
    return sorted(np.reshape(classifier.detectMultiScale(image, 1.2, 1), (-1, 4)).tolist())
