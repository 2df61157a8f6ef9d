"""Chess pieces, learnt upright and found at any angle."""

from pathlib import Path

import attrs
import numpy as np
from PIL import Image

import brfkit
from benchmarks.measuring import heading, row, spread, timed
from brfkit.support.oriented import boxes_around


def run(root: Path, seeds: int) -> None:
    data, test = (brfkit.read_dataset(root / "chess", split) for split in ("train", "test"))
    runs = [
        timed(brfkit.train, data, seed=seed, any_angle=True, threads=1) for seed in range(seeds)
    ]
    rng = np.random.default_rng(0)
    angles = {
        "Random quarter turns": 90 * rng.integers(4, size=len(test)),
        "Random angles, boxes round the turned boxes": rng.uniform(0, 360, len(test)),
    }
    heading("Test images", "AP", "AP at rotated IoU", "Median angle error, degrees", "Training, s")
    for name, degrees in angles.items():
        turned = attrs.evolve(test, examples=map(_turned, test, degrees.tolist(), strict=True))
        results = [brfkit.evaluate(detector, turned).overall for detector, _ in runs]
        figures = [
            [getattr(own, key) for own in results] for key in ("ap", "rotated_ap", "angle_error")
        ]
        cells = ["-" if None in values else spread(values) for values in figures]
        row(name, *cells, f"{np.mean([seconds for _, seconds in runs]):.0f}")


def _turned(example: brfkit.Example, degrees: float) -> brfkit.Example:
    """Anticlockwise on a black canvas, which is not how training fills its own copies."""
    picture = Image.open(example.image).rotate(degrees, Image.Resampling.BILINEAR, expand=True)
    points = example.boxes[:, [0, 2, 2, 0]] + 1j * example.boxes[:, [1, 1, 3, 3]]
    points = (points - complex(*example.size[::-1]) / 2) * np.exp(-1j * np.radians(degrees))
    corners = np.stack([points.real, points.imag], axis=-1) + np.divide(picture.size, 2)
    size, boxes = (picture.height, picture.width), boxes_around(corners)
    return attrs.evolve(
        example, image=np.asarray(picture), size=size, boxes=boxes, outlines=corners
    )
