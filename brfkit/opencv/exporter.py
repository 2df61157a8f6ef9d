"""Writing a Haar stump cascade for OpenCV, within the subset that OpenMV's converter reads."""

import math
import re

import attrs
import numpy as np

from brfkit.opencv.cascade_file import (
    MIN_CONTRAST,
    CascadeFile,
    Pattern,
    Rectangle,
    Stage,
    Tree,
    TreeNode,
)
from brfkit.opencv.writing import cascade_xml
from brfkit.plugin import (
    COLUMN,
    PLANE,
    ROW,
    TABLE_UNIT,
    WEIGHT,
    Array,
    Detector,
    Exporter,
    ModelError,
    SpecError,
    WeakLearner,
    feature_named,
)

_STAGE_LEARNERS, _NODE_THRESHOLD, _STAGE_THRESHOLD = 255, 8, 128
"""OpenMV's limits."""
_OWN_LAYOUT = re.compile(
    rb'<\?xml version="1.0"\?>\n<opencv_storage>\n  <cascade type_id="opencv-cascade-classifier">\n'
    rb"    <stageType>.{,600}?<stageThreshold>-?\d\.\d{8}e",
    re.DOTALL,
)
"""OpenCV's own tools indent differently, and write numbers with sixteen decimals."""


@attrs.frozen
class OpenCvExporter(Exporter):
    """A cascade for cv2.CascadeClassifier, with the same decision on each window."""

    name = "opencv"
    suffix = ".xml"

    def export(self, detector: Detector, min_size: float | None, max_size: float | None) -> bytes:
        if min_size or max_size:
            raise SpecError("An OpenCV cascade holds no sizes. Give them to detectMultiScale.")
        _check(detector)
        window, stages = detector.views[0].frame.window, detector.views[0].cascade.stages()
        stumps = [[_stump(learner, window.cell) for learner in stage] for stage in stages]
        thresholds = [stage[-1].floor * TABLE_UNIT for stage in stages]
        written = list(map(Stage, thresholds, stumps, strict=True))
        return cascade_xml(CascadeFile(window.height, window.width, False, written))

    def recognises(self, content: bytes) -> bool:
        return bool(_OWN_LAYOUT.match(content))

    def check(
        self, content: bytes, detector: Detector, min_size: float | None, max_size: float | None
    ) -> str:
        window = detector.views[0].frame.window
        return (
            f"OpenCV reports the {window.width} x {window.height} window, in which the object's "
            f"box is the middle {window.box_width:.1f} x {window.box_height:.1f}."
        )


def _refuse_unless(condition: object, reason: str) -> None:
    if not condition:
        raise ModelError(
            f"An OpenCV cascade cannot hold this model: {reason}. Train one label with "
            "--spec viola-jones, or export to .onnx, which holds any model."
        )


def _check(detector: Detector) -> None:
    _refuse_unless(len(detector.labels) == 1, "it has several classes")
    _refuse_unless(len(detector.views) == 1, "it has several views (window.views = 1 gives one)")
    haar = feature_named("haar", min_contrast=MIN_CONTRAST)
    feature, cascade = detector.views[0].frame.feature, detector.views[0].cascade
    _refuse_unless(type(feature) is type(haar), f"its feature is {feature.name}, not haar")
    _refuse_unless((cascade.test_counts == 1).all(), "its weak learners are not stumps")
    for stage in cascade.stages():
        inner = [learner.floor for learner in stage[:-1]]
        _refuse_unless(np.isneginf(inner).all(), "it rejects within a stage, as a soft cascade")
        _refuse_unless(len(stage) <= _STAGE_LEARNERS, f"a stage has over {_STAGE_LEARNERS} stumps")
        small = abs(stage[-1].floor * TABLE_UNIT) < _STAGE_THRESHOLD
        _refuse_unless(small, f"a stage's threshold is beyond {_STAGE_THRESHOLD}")
    _refuse_unless(
        feature == haar,
        f"OpenCV rejects windows of low contrast, so feature.min_contrast must be {MIN_CONTRAST:g}",
    )
    _refuse_unless(detector.verification is None, "it has a verifier")
    largest = np.abs(cascade.thresholds).max()
    _refuse_unless(largest < _NODE_THRESHOLD, f"a stump's threshold is beyond {_NODE_THRESHOLD}")


def _stump(learner: WeakLearner, cell: int) -> Tree:
    # OpenCV goes right from the threshold on, and a test passes only above it.
    threshold = float(np.nextafter(learner.split.thresholds[0], np.float32(math.inf)))
    node = TreeNode(0, -1, Pattern(_rectangles(learner.split.probes[0], cell)), [threshold])
    return Tree([node], [entry * TABLE_UNIT for entry in learner.table.tolist()])


def _rectangles(probe: Array, cell: int) -> list[Rectangle]:
    """x, y, width, height and weight: the whole pattern, then the blocks that differ from it."""
    terms = probe[probe[:, WEIGHT] != 0].astype(int)
    down, across = np.divmod(terms[:, PLANE], cell)
    ys, rows = np.unique(terms[:, ROW] * cell + down, return_inverse=True)
    xs, columns = np.unique(terms[:, COLUMN] * cell + across, return_inverse=True)
    corners = np.zeros((len(ys), len(xs)), int)
    corners[rows, columns] = terms[:, WEIGHT]
    blocks = corners.cumsum(axis=0).cumsum(axis=1)[:-1, :-1]
    found = [(xs[0], ys[0], xs[-1] - xs[0], ys[-1] - ys[0], blocks[0, 0])]
    for row, column in np.argwhere(blocks != blocks[0, 0]):
        size = xs[column + 1] - xs[column], ys[row + 1] - ys[row]
        found.append((xs[column], ys[row], *size, blocks[row, column] - blocks[0, 0]))
    _refuse_unless(len(found) <= 3, "a feature needs more than three rectangles")
    return [Rectangle(*map(int, rectangle)) for rectangle in found]
