"""Time and memory as pixels, images and classes grow."""

from functools import partial
from pathlib import Path

import attrs
import numpy as np

import brfkit
from benchmarks.measuring import heading, isolated, row, timed, timed_training
from benchmarks.tasks import tasks
from brfkit.testing import generated_scenes


def run(root: Path) -> None:
    heading("Work", "Smaller", "Larger", "Ratio of times", "Peak MB")
    detector, chess = brfkit.train(generated_scenes()), tasks(root)["chess"]
    tile = generated_scenes(1, size=(512, 512), objects=100).examples[0].image

    for name, small, large in (
        ("Detect, 0.8 and 8 megapixels", (768, 1024), (2432, 3232)),
        ("Detect, 6.7 and 67 megapixels", (2592, 2592), (8192, 8192)),
    ):
        ((quick, _), low), ((slow, count), high) = (
            isolated(_detect, detector, tile, size) for size in (small, large)
        )
        _row(f"{name} ({count:,} objects)", quick, slow, f"{low:.0f} and {high:.0f}")

    for counts in (200, 2000), (2000, 20_000):
        (quick, low), (slow, high) = (
            isolated(
                timed_training,
                partial(_repeated, tasks(root)["white-cells"].read, count),
                "default",
                1,
            )
            for count in counts
        )
        _row(
            f"Train, {counts[0]:,} and {counts[1]:,} images",
            quick[0][1],
            slow[0][1],
            f"{low:.0f} and {high:.0f}",
        )

    ((one, quick),), low = isolated(
        timed_training, partial(_only, chess.read, "white-pawn"), "default", 1
    )
    ((twelve, slow),), high = isolated(timed_training, chess.read, "default", 1)
    _row("Train chess, 1 and 12 classes", quick, slow, f"{low:.0f} and {high:.0f}")
    (test,) = chess.tests
    times = [
        test.measure(lambda image, *_, m=model: m.detect(image, threads=1), model.thresholds, 3)[1]
        for model in (one, twelve)
    ]
    _row("Detect chess, 1 and 12 classes", *times)


def _row(name: str, small: float, large: float, memory: str = "-") -> None:
    row(name, f"{small:.3g} s", f"{large:.3g} s", f"{large / small:.1f}x", memory)


def _detect(detector: brfkit.Detector, tile, size) -> tuple[float, int]:
    image = np.tile(tile, [side // len(tile) + 1 for side in size])[: size[0], : size[1]].copy()
    # The best of many short runs would flatter the small image, so both get the median.
    runs = [timed(detector.detect, image, threads=1) for _ in range(max(10**8 // image.size, 5))]
    return np.median([seconds for _, seconds in runs]), len(runs[0][0])


def _repeated(read, count: int) -> brfkit.Dataset:
    data = read()
    examples = [attrs.evolve(data.examples[index * len(data) // count]) for index in range(count)]
    return brfkit.Dataset(examples, data.labels)


def _only(read, label: str) -> brfkit.Dataset:
    return read().select(label)
