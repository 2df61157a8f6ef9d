"""The public data sets, as training and test jobs."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import attrs

import brfkit
from brfkit.evaluation.evaluate import Metrics
from brfkit.evaluation.matching import uiuc_similarity
from brfkit.evaluation.timing import timed_detections
from brfkit.support.boxes import Similarity, iou


@attrs.frozen
class Test:
    """A test set, the sizes that every detector scans on it, and the figure that counts."""

    name: str
    read: Callable[[], brfkit.Dataset]
    metric: str = "ap"
    min_size: float | None = None
    max_size: float | None = None
    similarity: Similarity = iou

    def measure(
        self, detect, thresholds: dict[str, float], repeats: int = 1
    ) -> tuple[Metrics, float]:
        """The figures of detect(image, min_size, max_size), and its seconds an image."""
        data = self.read()
        found, seconds = timed_detections(
            lambda image: detect(image, self.min_size, self.max_size), data, repeats
        )
        return brfkit.measure(found, data, thresholds, 0.5, self.similarity).overall, seconds


@attrs.frozen
class Task:
    read: Callable[[], brfkit.Dataset]
    tests: list[Test]


def detect_all(detector: brfkit.Detector, image, min_size, max_size) -> brfkit.Detections:
    """brfkit's whole curve, on one thread."""
    return detector.detect(image, 0, min_size, max_size, threads=1)


def tasks(root: Path) -> dict[str, Task]:
    def labelled(
        folder: str, split: str | None = None, *labels: str
    ) -> Callable[[], brfkit.Dataset]:
        return partial(brfkit.read_dataset, root / folder, split, labels)

    def cropped(crops: str, negatives: str, label: str) -> Callable[[], brfkit.Dataset]:
        return partial(
            brfkit.read_dataset, labels=label, crops=root / crops, negatives=root / negatives
        )

    def cars(name: str, folder: str, min_size: float, max_size: float) -> Test:
        read = labelled(f"uiuc_cars/{folder}")
        return Test(name, read, "equal_error_recall", min_size, max_size, uiuc_similarity)

    def cells(name: str, label: str) -> Task:
        return Task(
            labelled("bccd", "trainval", label), [Test(name, labelled("bccd", "test", label))]
        )

    return {
        "uiuc": Task(
            cropped("uiuc_cars/crops", "uiuc_cars/negatives", "car"),
            [
                cars("UIUC single scale", "single_scale", 40, 40),
                cars("UIUC multi-scale", "multi_scale", 35, 85),
            ],
        ),
        "caltech": Task(
            labelled("caltech_faces", "train"),
            [Test("Caltech faces", labelled("caltech_faces", "test"))],
        ),
        "white-cells": cells("White cells", "WBC"),
        "platelets": cells("Platelets", "Platelets"),
        "red-cells": cells("Red cells", "RBC"),
        "chess": Task(
            labelled("chess", "train"), [Test("Chess, 12 classes", labelled("chess", "test"))]
        ),
        "faces": Task(
            cropped("web_faces", "backgrounds/train", "face"),
            [Test("MIT+CMU", labelled("mit_cmu"), min_size=24)],
        ),
    }
