"""Untrained models and images from a seed, which reach corners that trained ones do not."""

import numpy as np
from PIL import Image

from brfkit import Detector
from brfkit.features.haar import Haar
from brfkit.model.box_regression import BoxRegression
from brfkit.model.calibration import Calibration
from brfkit.model.cascade import Cascade, Split, WeakLearner
from brfkit.model.frame import Frame
from brfkit.model.scan_settings import ScanSettings
from brfkit.model.view import View
from brfkit.model.window import Window


def random_image(rng, height, width, colour=False):
    coarse = rng.integers(0, 256, (height // 5 + 1, width // 5 + 1, 3), dtype=np.uint8)
    smooth = np.asarray(Image.fromarray(coarse).resize((width, height), Image.Resampling.BICUBIC))
    image = (smooth + rng.normal(0, rng.choice([0, 3, 60]), smooth.shape)).clip(0, 255)
    image[: height // 4, : width // 3] = rng.choice([0, 90, 255])
    return image.astype(np.uint8) if colour else image[..., 0].astype(np.uint8)


def random_cascade(rng, draw_probes, spread, most_tests, count=6, real=False):
    learners = []
    for index in range(count):
        tests = most_tests if index == 0 else int(rng.integers(1, most_tests + 1))
        split = Split(draw_probes(tests), rng.normal(0, spread, tests))
        table = rng.integers(-127, 128, 2**tests).astype(np.int8)
        floor = rng.choice([-np.inf, rng.uniform(-150, 0)])
        learners.append(
            WeakLearner(split, table / 64 if real else table, floor, rng.random() < 0.3)
        )
    return Cascade.of(learners)


def random_view(rng, feature, label="thing"):
    haar = isinstance(feature, Haar)
    cell, channels = int(rng.choice([2, 4])), 1 if haar else int(rng.choice([1, 3]))
    rows, columns = rng.integers(3, 6, 2).tolist()
    box = (rng.uniform(0.8, 1.2, 2) * (rows * cell, columns * cell)).tolist()
    window = Window(rows, columns, cell, channels, *box, int(rng.integers(3)))
    cascade = random_cascade(
        rng, lambda count: feature.probes(window, count, rng), *((0.05, 1) if haar else (20, 5))
    )
    coefficients = rng.normal(0, 0.2 if haar else 0.001, (8, 4)).astype(np.float32)
    regression = BoxRegression(feature.probes(window, 7, rng).astype(np.int16), coefficients)
    frame, regression = Frame(feature, window), regression if rng.random() < 0.5 else None
    return View(label, frame, cascade, window.box_side, regression)


def detector_of(views, *settings, **options):
    return Detector.of(views, ScanSettings(*settings, **options), Calibration(0.01))
