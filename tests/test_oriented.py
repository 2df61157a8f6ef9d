import cv2
import numpy as np
import pytest

from brfkit.support.oriented import (
    boxes_around,
    least_area_rectangle,
    rectangle_corners,
    standard_rectangles,
    upright_rectangles,
)
from brfkit.support.outlines import outline_fault


@pytest.mark.parametrize("whole_pixels", [False, True])
def test_the_least_area_rectangle_is_opencvs(whole_pixels):
    rng = np.random.default_rng(0)
    for _ in range(300):
        points = rng.normal(size=(rng.integers(3, 40), 2)) @ rng.normal(0, 9, (2, 2)) + 100
        points = points.round() if whole_pixels else points
        _, _, long, short, angle = rectangle = least_area_rectangle(points)
        _, sides, _ = cv2.minAreaRect(points.astype(np.float32))
        assert long * short == pytest.approx(np.prod(sides), rel=1e-3, abs=1e-3)
        assert long >= short and -90 <= angle < 90
        corners = rectangle_corners(rectangle[None])[0].astype(np.float32)
        assert min(cv2.pointPolygonTest(corners, point, True) for point in points.tolist()) > -1e-3


def test_a_rectangle_is_found_again_from_its_corners_in_any_order():
    for angle in np.arange(-90, 90, 7.5):
        corners = rectangle_corners(np.array([[50, 40, 30, 10, angle]]))[0]
        for points in corners, corners[::-1], np.roll(corners, 1, axis=0):
            assert least_area_rectangle(points) == pytest.approx([50, 40, 30, 10, angle])


def test_the_convention():
    boxes = np.array([[0, 0, 4, 2], [0, 0, 2, 4], [0, 0, 2, 2]], float)
    rectangles = upright_rectangles(boxes)
    assert rectangles[:, 4].tolist() == [0, -90, 0]
    corners = rectangle_corners(rectangles).round(9)
    assert corners[0].tolist() == [[0, 0], [4, 0], [4, 2], [0, 2]]
    assert corners[1].tolist() == [[0, 4], [0, 0], [2, 0], [2, 4]]
    assert boxes_around(corners).tolist() == boxes.tolist()
    assert least_area_rectangle(np.array([[0, 0], [10, 10], [4, 5]]))[4] == pytest.approx(45)
    assert standard_rectangles(np.array([[0, 0, 2, 4, 100.0]])).tolist() == [[0, 0, 4, 2, 10]]


@pytest.mark.parametrize(
    ("points", "fault"),
    [
        ([0, 0, 4, 4], "has fewer than three points"),
        ([0, 0, 2, 2, 4, 4], "has no area"),
        ([0, 0, 4, 4, 4, 0, 0, 4], "crosses itself"),
        ([0, 0, 4, 0, 4, 4, 4, 4, 0, 0], ""),
        ([0, 0, 2, 0, 2, 2, 5, 5, 7, 5, 7, 7, 5, 5, 2, 2], ""),
    ],
)
def test_outline_faults(points, fault):
    assert outline_fault(np.reshape(points, (-1, 2)).astype(float)) == fault
