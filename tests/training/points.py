"""Samples that are points, for cases small enough to work by hand."""

import attrs
import numpy as np

from brfkit.learners.threshold_stump import ThresholdStump
from brfkit.model.frame import Frame
from brfkit.plugin import Feature, Samples, Task, Window
from brfkit.support.progress import Progress


@attrs.frozen
class Coordinates(Feature):
    """A sample is a point, and a probe reads one of its coordinates."""

    name = "coordinates"
    count: int

    def planes(self, image, cell):
        return image.repeat(self.count, axis=0)

    def probes(self, window, count, rng):
        return on(*rng.integers(self.count, size=count))


def on(*axes):
    return np.array([[[axis, 0, 0, 1]] for axis in axes], np.int16)


def points(rows):
    values = np.array(rows, np.uint8).reshape(len(rows), -1).T
    return Samples(np.ascontiguousarray(values[:, None, None]), np.ones(len(rows), np.float32))


def task_of(positives, negatives, booster, learner=None, draw=None):
    positives, negatives = points(positives), points(negatives)
    frame = Frame(Coordinates(len(positives.values)), Window(1, 1, 1, 1, 2, 2))
    rng, learner = np.random.default_rng(0), learner or ThresholdStump(candidates=16)
    return Task(
        positives, negatives, len(positives), draw, frame, learner, booster, rng, Progress()
    )
