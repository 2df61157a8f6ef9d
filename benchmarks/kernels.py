"""The scanner's kernels beside a plain copy that moves as many bytes."""

import attrs
import numpy as np
import skimage.data

import brfkit
from benchmarks.measuring import heading, row, timed
from brfkit.features.hog import Hog
from brfkit.runtime.octaves import fill_other_octaves
from brfkit.runtime.plane_scanner import PlaneScanner
from brfkit.runtime.pyramid import Pyramid
from brfkit.testing import generated_scenes

_FERNS = 32


def run() -> None:
    heading("Kernel, on 510 x 510 grey pixels", "Microseconds", "A copy of its bytes", "Ratio")
    image = skimage.data.camera()[None, :510, :510].copy()
    pyramid, corner = Pyramid(image), np.zeros((1, 2), np.int64)
    _row("All the halvings", lambda: fill_other_octaves(pyramid.octaves), image.size * 5 // 3)
    for name, work in {
        "Resampling by 1.19": lambda: pyramid.patches(np.array([1.19]), corner, (1, 428, 428)),
        "HOG planes, 2-pixel cells": lambda: Hog().planes(image, 2),
        "HOG planes, 4-pixel cells": lambda: Hog().planes(image, 4),
    }.items():
        _row(name, work, image.size + work().size)

    (view,) = brfkit.train(generated_scenes(), {"booster": {"margin": 1000}}).views
    cascade = view.cascade.prefix(_FERNS)
    # Every window runs every fern, and none is left to report.
    floors = np.append(np.full(_FERNS - 1, -np.inf), np.inf)
    scanner = PlaneScanner(attrs.evolve(cascade, floors=floors), plain_bytes=True)
    planes, (_, height, width) = view.frame.planes(image), view.frame.footprint
    area = range(planes.shape[1] - height + 1), range(planes.shape[2] - width + 1)
    loaded = len(area[0]) * planes.shape[2] * cascade.probes[..., 0].size
    _row(f"{_FERNS} ferns on every window", lambda: scanner(planes, None, *area), loaded)


def _row(name: str, work, moved: int) -> None:
    """The copy stays within 256 kB, so that it runs from the second-level cache."""
    source, target = np.ones((2, 2**17), np.uint8)
    seconds, copy = (
        min(timed(call)[1] for _ in range(500))
        for call in (work, lambda: np.copyto(target, source))
    )
    copy *= moved / 2**18
    row(name, f"{seconds * 1e6:.0f}", f"{copy * 1e6:.0f}", f"{seconds / copy:.1f}x")
