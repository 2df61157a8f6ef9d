"""Three boxes in each of three images with `partial`, beside those images fully labelled."""

from collections.abc import Iterator
from pathlib import Path

import attrs
import numpy as np

import brfkit
from benchmarks.measuring import heading, row, spread, timed

CLASSES = {
    "Nuclei": ("wide/nuclei", None),
    "Red blood cells": ("bccd", "RBC"),
    "Thermal cars": ("wide/thermalcars", None),
    "Washers": ("wide/bolts", "washer"),
    "Bolts": ("wide/bolts", "bolt"),
    "Chess pieces": ("chess", None),
    "Circuit board defects": ("wide/pcb", None),
}
"""Each one's folder, and its label there. None takes all the labels as one class."""
FIRST_TUNING_DRAW = 100
"""The method is tuned on draws from this number on. The lower ones are kept for the report."""
_IMAGES, _BOXES, _IMAGES_SCORED = 3, 3, 20


@attrs.frozen
class Draw:
    """The same images with a few boxes and with all, and other images of that training set."""

    partial: brfkit.Dataset
    whole: brfkit.Dataset
    others: brfkit.Dataset


def run(root: Path, seeds: int, verifier: str | None) -> None:
    spec = {"verifier": {"name": verifier}} if verifier else {}
    heading("Class", "AP, nine boxes", "AP, all boxes", "F1, nine / all", "Training, s, nine / all")
    means = []
    for name in CLASSES:
        figures = np.array(
            [
                [_figures(data, draw.others, spec) for data in (draw.partial, draw.whole)]
                for draw in draws(root, name, range(seeds))
            ]
        )
        means.append(figures.mean(axis=0))
        row(name, *(spread(own, 2) for own in figures[:, :, 0].T), *_pairs(means[-1]))
    mean = np.mean(means, axis=0)
    row("Mean", *(f"{ap:.2f}" for ap in mean[:, 0]), *_pairs(mean))


def draws(root: Path, name: str, numbers: range) -> Iterator[Draw]:
    """Random images that have at least twice as many objects as get a box, and random boxes."""
    folder, label = CLASSES[name]
    examples = [_one_class(each, label) for each in brfkit.read_dataset(root / folder, "train")]
    crowded = [each for each in examples if (~each.ignored).sum() >= 2 * _BOXES]
    for number in numbers:
        rng = np.random.default_rng(number)
        whole = [crowded[index] for index in rng.choice(len(crowded), _IMAGES, replace=False)]
        partial = [_with_few_boxes(each, rng) for each in whole]
        others = [examples[index] for index in rng.permutation(len(examples))]
        others = [each for each in others if each not in whole][:_IMAGES_SCORED]
        yield Draw(*map(brfkit.Dataset.of, (partial, whole, others)))


def _one_class(example: brfkit.Example, label: str | None) -> brfkit.Example:
    """With upright boxes only, as most people draw them."""
    own = np.array([label in (None, each) for each in example.labels], bool)
    labels = ["object"] * own.sum()
    return brfkit.Example(
        example.image, example.size, example.boxes[own], labels, example.ignored[own]
    )


def _with_few_boxes(example: brfkit.Example, rng: np.random.Generator) -> brfkit.Example:
    boxes = rng.permutation(example.boxes[~example.ignored])[:_BOXES]
    return brfkit.Example(example.image, example.size, boxes, ["object"] * _BOXES, partial=True)


def _figures(data: brfkit.Dataset, others: brfkit.Dataset, spec: dict) -> list[float]:
    detector, seconds = timed(brfkit.train, data, spec, threads=1)
    result = brfkit.evaluate(detector, others, threads=1).overall
    return [result.ap, result.f1, seconds]


def _pairs(means: np.ndarray) -> list[str]:
    _, f1, seconds = means.T
    return ["{:.2f} / {:.2f}".format(*f1), "{:.0f} / {:.0f}".format(*seconds)]
