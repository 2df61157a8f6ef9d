"""What every step of training one label needs to know."""

import math
import zlib
from collections.abc import Sequence

import attrs
import numpy as np

from brfkit.errors import SpecError
from brfkit.model.cascade import Cascade
from brfkit.model.frame import Frame
from brfkit.model.view import View
from brfkit.runtime.detector import Detector
from brfkit.support.arrays import Rng
from brfkit.support.progress import Progress
from brfkit.training.sampling.scenes import Scene
from brfkit.training.spec import Spec
from brfkit.training.window_choice import Geometry

_BOXES_A_THREAD = 70


@attrs.frozen
class Job:
    label: str
    geometry: Geometry
    spec: Spec
    threads: int
    progress: Progress

    @property
    def frame(self) -> Frame:
        return self.geometry.frame

    @property
    def levels_per_octave(self) -> int:
        return self.spec.scan.levels_per_octave

    @property
    def capacity(self) -> int:
        """The most positives, or negatives, to store."""
        sample_bytes = math.prod(self.frame.footprint) * self.frame.dtype.itemsize
        return max(int(self.spec.samples.megabytes * 2**20 / sample_bytes / 2), 100)

    def threads_for(self, scenes: Sequence[Scene]) -> int:
        """One if most scenes are small: threads would spend their time handing over the GIL."""
        box = self.frame.window.box_width * self.frame.window.box_height
        large = sum(
            not scene.is_crop and scene.megapixels * 1e6 > _BOXES_A_THREAD * box for scene in scenes
        )
        return self.threads if 2 * large > len(scenes) else 1

    def view(self, cascade: Cascade) -> View:
        return View(self.label, self.frame, cascade, self.geometry.min_size)

    def detector(self, view: View) -> Detector:
        return Detector.of([view], self.spec.scan)

    def rng(self, seed: int, stream: int = 0) -> Rng:
        """Seeded by label too, so that a view does not depend on which others are trained."""
        if not isinstance(seed, int | np.integer) or seed < 0:
            raise SpecError(f"seed: expected a whole number from 0, got {seed!r}.")
        return np.random.default_rng(
            [seed, stream, zlib.crc32(self.label.encode(errors="replace"))]
        )
