"""Writing a Haar stump cascade for OpenCV, within the subset that OpenMV's converter reads."""

import math
import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import attrs
import numpy as np

from brfkit.features.haar import Haar
from brfkit.opencv.feature import MIN_CONTRAST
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
        storage = Element("opencv_storage")
        top = SubElement(storage, "cascade", type_id="opencv-cascade-classifier")
        _add(top, stageType="BOOST", featureType="HAAR", height=window.height, width=window.width)
        _add(SubElement(top, "stageParams"), maxWeakCount=max(map(len, stages)))
        _add(SubElement(top, "featureParams"), maxCatCount=0)
        _add(top, stageNum=len(stages))
        stage_list, features = SubElement(top, "stages"), SubElement(top, "features")
        for stage in stages:
            entry = SubElement(stage_list, "_")
            _add(entry, maxWeakCount=len(stage), stageThreshold=_real(stage[-1].floor * TABLE_UNIT))
            classifiers = SubElement(entry, "weakClassifiers")
            for learner in stage:
                _add_stump(classifiers, features, learner, window.cell)
        indent(storage)
        return b'<?xml version="1.0"?>\n' + bytes(tostring(storage)) + b"\n"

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
    _refuse_unless(len(detector.views) == 1, "it has several classes")
    feature, cascade = detector.views[0].frame.feature, detector.views[0].cascade
    _refuse_unless(type(feature) is Haar, f"its feature is {feature.name}, not haar")
    _refuse_unless((cascade.test_counts == 1).all(), "its weak learners are not stumps")
    for stage in cascade.stages():
        inner = [learner.floor for learner in stage[:-1]]
        _refuse_unless(np.isneginf(inner).all(), "it rejects within a stage, as a soft cascade")
        _refuse_unless(len(stage) <= _STAGE_LEARNERS, f"a stage has over {_STAGE_LEARNERS} stumps")
        small = abs(stage[-1].floor * TABLE_UNIT) < _STAGE_THRESHOLD
        _refuse_unless(small, f"a stage's threshold is beyond {_STAGE_THRESHOLD}")
    _refuse_unless(
        feature == Haar(MIN_CONTRAST),
        f"OpenCV rejects windows of low contrast, so feature.min_contrast must be {MIN_CONTRAST:g}",
    )
    largest = np.abs(cascade.thresholds).max()
    _refuse_unless(largest < _NODE_THRESHOLD, f"a stump's threshold is beyond {_NODE_THRESHOLD}")


def _add(parent: Element, **fields: object) -> None:
    for tag, value in fields.items():
        SubElement(parent, tag).text = str(value)


def _real(value: float) -> str:
    return f"{value:.8e}"


def _add_stump(classifiers: Element, features: Element, learner: WeakLearner, cell: int) -> None:
    # OpenCV goes right from the threshold on, and a test passes only above it.
    threshold = np.nextafter(learner.split.thresholds[0], np.float32(math.inf))
    _add(
        SubElement(classifiers, "_"),
        internalNodes=f"0 -1 {len(features)} {_real(threshold)}",
        leafValues=" ".join(_real(entry * TABLE_UNIT) for entry in learner.table.tolist()),
    )
    rectangles = SubElement(SubElement(features, "_"), "rects")
    for *place, weight in _rectangles(learner.split.probes[0], cell):
        _add(rectangles, _=f"{' '.join(map(str, place))} {weight}.")


def _rectangles(probe: Array, cell: int) -> list[tuple[int, ...]]:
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
    return [tuple(map(int, rectangle)) for rectangle in found]
