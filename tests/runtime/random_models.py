"""Untrained models and images from a seed, which reach corners that trained ones do not."""

import attrs
import numpy as np
from PIL import Image

from brfkit import Detector
from brfkit.features.haar import Haar
from brfkit.features.hog import Hog
from brfkit.model.box_regression import BoxRegression
from brfkit.model.calibration import Calibration
from brfkit.model.cascade import Cascade, Split, WeakLearner
from brfkit.model.frame import Frame
from brfkit.model.layers import Convolution, Pooling, map_shapes
from brfkit.model.patch import Patch
from brfkit.model.scan_settings import ScanSettings
from brfkit.model.verification import ANGLE_OUTPUTS, Look, Network, Verification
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


def long_view(rng, feature, columns, count=200):
    """Its cascade rejects windows all along its length, so that the scanner has stragglers."""
    window, learners = Window(3, columns, 2, 1, 6.0, 2.0 * columns, 0), []
    for index in range(count):
        split = Split(feature.probes(window, 5, rng), rng.normal(0, 20, 5))
        table = rng.integers(-9, 10, 32).astype(np.int8)
        learners.append(WeakLearner(split, table, 0 if index < 40 else -index // 8))
    return View("thing", Frame(feature, window), Cascade.of(learners), window.box_side)


def detector_of(views, *settings, **options):
    return Detector.of(views, ScanSettings(*settings, **options), Calibration(0.01))


def random_convolution(rng, kernel, inputs, outputs, spread=30, **options):
    """Its outputs stay within about `spread` of 0 for usual inputs."""
    weights = rng.integers(-127, 128, (kernel, kernel, inputs, outputs), dtype=np.int8)
    scale = spread / (73 * 40 * kernel * np.sqrt(inputs))
    bias, size_weights = (
        rng.integers(-500, 500, shape, np.int32) for shape in (outputs, (2, outputs))
    )
    scales = (scale * rng.uniform(0.5, 1.5, outputs)).astype(np.float32)
    return Convolution(weights, bias, scales, size_weights // 20, **options)


def random_network(rng, classes, orientation, feature):
    """Strides, padding, both poolings and a residual sum, on odd numbers of channels."""
    size, channels = int(rng.choice([12, 20, 36])), int(rng.choice([1, 3]))
    patch = Patch(size, rng.uniform(1, 2), channels, int(rng.choice([2, 4])), feature)
    (side, inputs), width = patch.input_shape, int(rng.choice([5, 32, 40]))
    layers = [
        Pooling("mean", 2, 1, 1),
        random_convolution(rng, 3, inputs, width, stride=int(rng.choice([1, 2])), padding=1),
        Pooling("max", 3, 2, 1),
        random_convolution(rng, 3, width, width, padding=1),
        random_convolution(rng, 1, width, width, source=3, addend=4, addend_scale=0.7),
    ]
    side = map_shapes(side, inputs, tuple(layers))[-1][0]
    last = random_convolution(rng, side, width, classes + 4 + ANGLE_OUTPUTS[orientation], 1)
    factors = np.where(np.arange(len(last.bias)) < classes, 3, 0.3).astype(np.float32)
    factors[classes : classes + 4] = 0.1
    return Network(patch, [*layers, attrs.evolve(last, scales=last.scales * factors)])


def verified_detector(rng, orientation="none", classes=3, overlap_penalty=0.7):
    """Two views that propose, and two looks: one at HOG planes and a mirrored one at pixels."""
    views = [attrs.evolve(random_view(rng, Hog(), None), regression=None) for _ in range(2)]
    first, second = (random_network(rng, classes, orientation, own) for own in (Hog(), None))
    looks = (
        Look(first, 0.4513, carry=0.002),
        Look(second, 0.5513, least_score=-1.5, carry=0.3, is_mirrored=True),
    )
    labels = tuple(f"class {index}" for index in range(classes))
    calibrations = tuple(Calibration(rng.uniform(0.5, 2), rng.normal()) for _ in labels)
    verification = Verification(looks, orientation, -2.0, overlap_penalty)
    return Detector(labels, calibrations, tuple(views), ScanSettings(2), verification)
