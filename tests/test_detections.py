import attrs
import numpy as np
import pytest

from brfkit import Detections

BOXES = np.array([[10.0, 20, 50, 60], [60, 30, 90, 50], [5, 70, 25, 90]])
SCORES, LABELS = np.array([0.9, 0.6, 0.3]), np.array(["nut", "bolt", "nut"])
DIAMONDS = np.array([[50.0, 20], [80, 50], [50, 80], [20, 50]]) + np.arange(3)[:, None, None]
UPRIGHT = Detections(BOXES, SCORES, LABELS)
TURNED = Detections(
    BOXES, SCORES, LABELS, class_ids=np.array([4, 2, 4]), corners=DIAMONDS, angles=np.full(3, 45.0)
)


def test_three_arguments_are_enough():
    assert (UPRIGHT.class_ids.tolist(), UPRIGHT.angles) == ([1, 0, 1], None)
    assert UPRIGHT.corners[0].tolist() == [[10, 20], [50, 20], [50, 60], [10, 60]]
    assert attrs.evolve(UPRIGHT, boxes=BOXES + 1).corners[0, 0].tolist() == [11, 21]
    assert UPRIGHT[:0].corners.shape == (0, 4, 2)


@pytest.mark.parametrize("which", [slice(None, None, 2), [0, 2], LABELS == "nut"])
def test_selecting_keeps_the_columns_together(which):
    picked = TURNED[which]
    assert (picked.class_ids.tolist(), picked.angles.tolist()) == ([4, 4], [45, 45])
    np.testing.assert_array_equal(picked.corners, DIAMONDS[::2])
    assert list(picked) == [TURNED[0], TURNED[np.int64(-1)]]


def test_a_number_gives_one_detection():
    assert UPRIGHT[1] == ([60, 30, 90, 50], 0.6, "bolt")
    with pytest.raises(IndexError):
        UPRIGHT[3]


def test_columns():
    assert list(UPRIGHT.to_dict()) == ["label", "class_id", "score", "x1", "y1", "x2", "y2"]
    columns = TURNED.to_dict()
    assert [columns[name][1] for name in ("y2", "angle", "corner2_x")] == [50, 45, 81]


def test_drawing_follows_the_corners():
    blue = np.full((100, 100, 3), (200, 0, 0), np.uint8)
    drawn = np.asarray(TURNED[:1].draw(blue, bgr=True))
    changed = (drawn != (0, 0, 200)).any(axis=2)
    assert changed[65, 65] and not changed[50, 50] and not changed[60, 10]
    assert np.asarray(UPRIGHT[:1].draw(blue))[60, 30].tolist() != [200, 0, 0]
