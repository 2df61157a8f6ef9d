"""What every step of training one view needs to know."""

import math
from collections.abc import Sequence
from typing import Any

import attrs

from brfkit.model.cascade import Cascade
from brfkit.model.frame import Frame
from brfkit.model.scan_settings import ScanSettings
from brfkit.model.view import View
from brfkit.runtime.detector import Detector
from brfkit.training.geometry import Geometry
from brfkit.training.sampling.scenes import Scene
from brfkit.training.settings import FitSpec
from brfkit.training.workers import Workers

_BOXES_A_THREAD = 70
"""A scene is worth a thread if it has the area of this many of the window's boxes. On smaller ones,
most of the time goes in Python, which holds the GIL."""
_USUAL_MININGS = 4
"""For estimating memory: the default bootstrap draws negatives once and mines three times."""


@attrs.frozen
class Job:
    """name: the class, for messages. mirror: whether mirror images of objects are objects too.

    effort: a factor on the size of every cascade that is fitted.
    """

    name: str
    geometry: Geometry
    mirror: bool
    spec: FitSpec
    workers: Workers
    effort: float = 1.0

    @property
    def frame(self) -> Frame:
        return self.geometry.frame

    @property
    def levels_per_octave(self) -> int:
        return self.spec.scan.levels_per_octave

    @property
    def capacity(self) -> int:
        """The most positives, or negatives, to store."""
        return max(int(self.spec.samples.megabytes / self.geometry.sample_megabytes / 2), 100)

    def with_samples(self, **settings: Any) -> Job:
        """The same job, with these of the spec's sample settings changed."""
        samples = attrs.evolve(self.spec.samples, **settings)
        return attrs.evolve(self, spec=attrs.evolve(self.spec, samples=samples))

    def threads_for(self, scenes: Sequence[Scene]) -> int:
        """How many threads to scan these scenes with: one, if most of them are small."""
        box = self.frame.window.box_width * self.frame.window.box_height
        large = sum(scene.background_megapixels * 1e6 > _BOXES_A_THREAD * box for scene in scenes)
        return self.workers.available if 2 * large > len(scenes) else 1

    def searcher(self, cascade: Cascade) -> Detector:
        """A detector of this view alone, whose `search` gives the windows that survive."""
        view = View(self.name, self.frame, cascade, self.geometry.min_size)
        return Detector.of([view], ScanSettings(self.levels_per_octave))


def expected_megabytes(geometries: Sequence[Geometry], spec: FitSpec) -> float:
    """About how much the stored samples of the largest of these views will take."""
    count = spec.samples.positives + _USUAL_MININGS * spec.samples.negatives
    largest = max(geometry.sample_megabytes for geometry in geometries)
    return min(math.ceil(count * largest), spec.samples.megabytes)
