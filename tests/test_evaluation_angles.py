import json

import attrs
import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import brfkit
from brfkit.cli.summaries import show_evaluation
from brfkit.evaluation.angles import rotated_iou, turned_boxes
from brfkit.evaluation.evaluate import measure
from brfkit.studies.model_report import write_report
from brfkit.support.oriented import boxes_around, rectangle_corners
from tests.runtime.random_models import random_image, verified_detector


def our_iou(first, second):
    return rotated_iou(*(turned_boxes(corners_of(own)) for own in (first, second)))


def corners_of(rectangles):
    return rectangle_corners(np.reshape(rectangles, (-1, 5)).astype(float))


def opencv_iou(first, second):
    shapes = [(own[:2], own[2:4], own[4]) for own in (first, second)]
    _, outline = cv2.rotatedRectangleIntersection(*shapes)
    shared = 0 if outline is None else cv2.contourArea(cv2.convexHull(outline))
    return shared / max(first[2] * first[3] + second[2] * second[3] - shared, 1e-12)


@given(st.integers(0, 2**32).map(np.random.default_rng), st.booleans())
def test_rotated_overlap_equals_opencvs(rng, on_a_grid):
    rectangles = rng.uniform((0, 0, 2, 2, -360), (40, 40, 60, 60, 360), (12, 5))
    if on_a_grid:
        # Edges and corners then often coincide.
        steps = np.array([10, 10, 10, 10, 45])
        rectangles = np.ceil(rectangles / steps) * steps
    first, second = rectangles[:7].tolist(), rectangles[5:].tolist()
    expected = [[opencv_iou(one, other) for other in second] for one in first]
    # OpenCV merges corners of the shared outline that lie close together.
    np.testing.assert_allclose(our_iou(first, second), expected, atol=1e-3)


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        ((0, 0, 40, 10, 0), 1),
        ((0, 0, 10, 40, 90), 1),
        ((0, 0, 40, 10, 180 + 1e-7), 1),
        ((0, 0, 40, 10, 90), 1 / 7),
        ((0, 0, 4, 4, 30), 0.04),
        ((10, 0, 20, 10, 0), 0.5),
        ((0, 10, 40, 10, 0), 0),
        ((40, 10, 40, 10, 0), 0),
        ((500, 0, 40, 10, 20), 0),
        ((0, 0, 40, 0, 20), 0),
        ((0, 0, 0, 0, 0), 0),
    ],
    ids=str,
)
@pytest.mark.parametrize("turn", [0, 30, 90])
def test_rotated_overlap_of_boxes_that_coincide_touch_or_have_no_area(other, expected, turn):
    x, y = cv2.getRotationMatrix2D((0, 0), -turn, 1)[:, :2] @ other[:2]
    pair = (0, 0, 40, 10, turn), (x, y, *other[2:4], other[4] + turn)
    assert our_iou(*pair).item() == pytest.approx(expected, abs=1e-6)
    assert our_iou(*pair[::-1]).item() == pytest.approx(expected, abs=1e-6)
    assert opencv_iou(*pair) == pytest.approx(expected, abs=1e-4)


def labelled(rectangles, labels, image=None, outlined=True):
    corners = corners_of(rectangles)
    image = np.zeros((200, 900), np.uint8) if image is None else image
    outlines = [corners] if outlined else None
    return brfkit.Dataset.from_arrays([image], [boxes_around(corners)], [labels], outlines)


def detected(rectangles, labels, scores):
    corners, angles = corners_of(rectangles), np.array(rectangles)[:, 4]
    columns = boxes_around(corners), np.array(scores), np.array(labels)
    return brfkit.Detections(*columns, corners=corners, angles=angles)


OBJECTS = [(100, 99, 80, 20, 89), (200, 99, 80, 20, 45), (300, 99, 80, 20, 30)]
OBJECTS += [(400, 99, 50, 45, 10), (500, 99, 80, 20, 10), (600, 99, 80, 20, 0)]
LABELS = ["bolt"] * 5 + ["nut"]
FOUND = [
    (100, 99, 80, 20, -88),  # 3 degrees off, across the end of the range
    (200, 99, 80, 20, -45),  # the right upright box, but the other diagonal
    (300, 99, 20, 80, 125),  # 5 degrees off, and named by its short side
    (400, 99, 50, 45, 95),  # nearly square
    (500, 99, 80, 20, 11),  # below the operating point
    (600, 99, 80, 20, 0),
]
SCORES, THRESHOLDS = [0.9, 0.8, 0.7, 0.6, 0.1, 0.9], {"bolt": 0.5, "nut": 0.5}


def test_rotated_ap_and_angle_error(capsys):
    result = measure([detected(FOUND, LABELS, SCORES)], labelled(OBJECTS, LABELS), THRESHOLDS)
    bolt, nut = result.classes.values()
    assert bolt.ap == 1
    assert bolt.rotated_ap == result.overall.rotated_ap == pytest.approx((1 + 3 * 4 / 5) / 5)
    assert bolt.angle_error == result.overall.angle_error == pytest.approx(5)
    assert nut.rotated_ap is nut.angle_error is None
    assert json.loads(json.dumps(result.to_dict()))["angle_error"] == bolt.angle_error
    show_evaluation(result)
    assert "0.680" in capsys.readouterr().out
    assert "Rotated AP" in result._repr_html_()


def test_without_angles_on_both_sides_there_are_no_such_figures(capsys):
    found = detected(FOUND, LABELS, SCORES)
    for detections, data in (
        (found, labelled(OBJECTS, LABELS, outlined=False)),
        (attrs.evolve(found, corners=None, angles=None), labelled(OBJECTS, LABELS)),
    ):
        result = measure([detections], data, THRESHOLDS)
        assert result.overall.rotated_ap is result.overall.angle_error is None
        show_evaluation(result)
        assert "Rotated" not in capsys.readouterr().out + result._repr_html_()


def test_a_model_that_finds_nothing_has_a_rotated_ap_of_0():
    result = measure([detected(FOUND, LABELS, SCORES)[:0]], labelled(OBJECTS, LABELS), THRESHOLDS)
    assert (result.overall.rotated_ap, result.overall.angle_error) == (0, None)


@pytest.mark.parametrize("outlined", [True, False])
def test_the_report_has_the_columns_only_with_angles(tmp_path, outlined):
    rng = np.random.default_rng(2)
    data = labelled([(30, 30, 30, 10, 40)], ["class 0"], random_image(rng, 60, 60), outlined)
    write_report(verified_detector(rng, "axis"), data, tmp_path / "report.html")
    assert ("Rotated AP" in (tmp_path / "report.html").read_text()) == outlined
