"""Checks of a feature, at each size of cell and number of channels that training can choose."""

from collections.abc import Iterator
from typing import Literal
from unittest import SkipTest

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from brfkit.model.calibration import Calibration
from brfkit.model.cascade import Cascade, Split, WeakLearner, probes_fit
from brfkit.model.feature import Feature
from brfkit.model.frame import Frame
from brfkit.model.scan_settings import ScanSettings
from brfkit.model.view import View
from brfkit.model.window import Window
from brfkit.runtime.detector import Detector
from brfkit.runtime.plane_scanner import PlaneScanner
from brfkit.support.arrays import Array, Bytes
from brfkit.testing.comparing import require_same_in_onnx, untouched
from brfkit.testing.failure import require
from brfkit.training.boosting.samples import Samples

_ROWS, _COLUMNS = 7, 10
"""Unequal, so that a feature that confuses the two is caught."""
_SPARE_CELLS = 9
_LEARNERS, _TESTS = 40, 5


def check_planes_fit_the_grid(feature: Feature) -> None:
    """Planes and gains have the right dtype, and grow by one row or column for each cell."""
    for frame in _frames(feature):
        frame.planes(_image(frame))
        frame.gains(_image(frame))


def check_probes_fit(feature: Feature) -> None:
    """Probes are int16 (count, terms, 4), and read only the window's own cells."""
    for frame in _frames(feature):
        probes = np.asarray(_probes(frame, 2000))
        require(
            probes.dtype == np.int16 and probes.ndim == 3 and probes.shape[::2] == (2000, 4),
            f"Asked for 2000, `probes` gave {probes.dtype} {probes.shape}. It must give int16 "
            "(count, terms, 4), where a term is a plane, a row, a column and a weight.",
        )
        require(
            probes_fit(probes, frame.footprint),
            f"A probe reads outside the window's {frame.footprint}. Rows and columns count cells, "
            "not pixels, from 0 at the window's top left.",
        )


def check_inputs_untouched(feature: Feature) -> None:
    """The image is not written to."""
    for frame in _frames(feature):
        image = _image(frame)
        with untouched("`planes` or `gains`", {"the image": image}):
            frame.planes(image)
            frame.gains(image)


def check_shift_moves_responses(feature: Feature) -> None:
    """Shifting the image by a cell shifts every response by a cell."""
    for frame in _frames(feature):
        image, cell, probes = _image(frame), frame.window.cell, _probes(frame, 200)
        require(
            np.array_equal(
                _responses(frame, image, probes)[:, 1:, 1:],
                _responses(frame, np.ascontiguousarray(image[:, cell:, cell:]), probes),
            ),
            f"With {_describe(frame)}, responses changed when the image moved by one cell. They "
            "must not depend on where a window lies, or on statistics of the whole image. Do not "
            "pad: declare a `margin`. To normalise each window, use `gains`.",
        )


def check_crop_scores_as_scan(feature: Feature) -> None:
    """A window cut out for training gets the raw score that the scanner gives it."""
    for frame in _frames(feature):
        image, view = _image(frame), _random_view(frame)
        rows, columns = frame.positions(image)
        planes, gains = frame.planes(image), frame.gains(image)
        scanned, _ = PlaneScanner(view.cascade, view.frame.has_plain_bytes)(
            planes, gains, range(rows), range(columns)
        )
        cell = frame.window.cell
        crops = sliding_window_view(image, frame.patch_shape)[0, ::cell, ::cell]
        samples = Samples.from_patches(
            frame, ((c, 0) for row in crops for c in row), rows * columns
        )
        require(
            np.array_equal(samples.totals(view.cascade)[samples.gains > 0], scanned[:, 2]),
            f"With {_describe(frame)}, windows score differently when they are cut out, so "
            "training would not see what the scanner does. Responses must depend only on the "
            f"window and the {frame.margin} pixels around it that `margin` declares.",
        )


def check_onnx_matches(feature: Feature) -> None:
    """`onnx_planes` and `onnx_gains` give the detections that `planes` and `gains` do."""
    if type(feature).onnx_planes is Feature.onnx_planes:
        raise SkipTest(f"{feature.name} has no `onnx_planes`, so its models cannot be exported.")
    for frame in _frames(feature):
        require_same_in_onnx(
            Detector.of([_random_view(frame)], ScanSettings(), Calibration(slope=1e-3)),
            _noise((64, 80, 3)),
            f"With {_describe(frame)}, the exported graph detects differently. `onnx_planes` and "
            "`onnx_gains` must equal `planes` and `gains` exactly. The graph's pixels are float32, "
            "so take the floor wherever NumPy divides integers.",
        )


def _frames(feature: Feature) -> Iterator[Frame]:
    depths: tuple[Literal[1, 3], ...] = (1, 3) if feature.uses_colour else (1,)
    for cell in 2, 4:
        for channels in depths:
            window = Window(_ROWS, _COLUMNS, cell, channels, _ROWS * cell, _COLUMNS * cell)
            yield Frame(feature, window)


def _describe(frame: Frame) -> str:
    tones = "colour" if frame.window.channels > 1 else "grey"
    return f"{frame.window.cell}-pixel cells in {tones}"


def _noise(shape: tuple[int, int, int]) -> Bytes:
    return np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)


def _image(frame: Frame) -> Bytes:
    """Noise that fades from the top left, so that no part of it has the statistics of another."""
    channels, height, width = frame.patch_shape
    height, width = (length + _SPARE_CELLS * frame.window.cell for length in (height, width))
    fade = np.outer(np.linspace(1, 0.5, height), np.linspace(1, 0.5, width))
    return (_noise((channels, height, width)) * fade).astype(np.uint8)


def _probes(frame: Frame, count: int) -> Array:
    return frame.feature.probes(frame.window, count, np.random.default_rng(0))


def _responses(frame: Frame, image: Bytes, probes: Array) -> Array:
    """(probes, rows, columns): the responses of every window of an image."""
    rows, columns = frame.positions(image)
    blocks = sliding_window_view(frame.planes(image), (rows, columns), axis=(1, 2))
    gains = frame.gains(image)
    factors = np.ones(rows * columns, np.float32) if gains is None else gains[:rows, :columns]
    samples = Samples(blocks.reshape(*frame.footprint, -1), factors.flatten())
    return samples.responses(probes).reshape(-1, rows, columns)


def _random_view(frame: Frame) -> View:
    """It rejects nothing and splits at medians, so any change in a plane moves a raw score."""
    probes = _probes(frame, _LEARNERS * _TESTS)
    medians = np.median(_responses(frame, _image(frame), probes), axis=(1, 2))
    tables = np.random.default_rng(0).integers(-100, 100, (_LEARNERS, 2**_TESTS), dtype=np.int8)
    splits = map(Split, np.split(probes, _LEARNERS), np.split(medians, _LEARNERS), strict=True)
    cascade = Cascade.of(map(WeakLearner, splits, tables, strict=True))
    return View("anything", frame, cascade, frame.window.box_side)


CHECKS = (
    check_planes_fit_the_grid,
    check_probes_fit,
    check_inputs_untouched,
    check_shift_moves_responses,
    check_crop_scores_as_scan,
    check_onnx_matches,
)
