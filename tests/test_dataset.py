import numpy as np
import pytest

from brfkit import Dataset, Example, read_dataset
from tests.readers.formats import coco, write_image, write_set


@pytest.mark.parametrize("labels", ["cat", ["cat"], [["cat"] * 3]])
def test_a_name_is_never_split_into_letters(labels):
    boxes = [[0, 0, 9, 9], [10, 10, 20, 20], [30, 30, 50, 50]]
    assert Dataset.from_arrays([np.zeros((60, 60))], [boxes], labels).counts() == {"cat": 3}
    assert Dataset([Example("", (60, 60), boxes[:1], "cat")], "cat").counts() == {"cat": 1}


def test_outlines_give_corners_and_a_broken_one_is_reported():
    slanted, upright = [[0, 3], [4, 0], [10, 8], [6, 11]], [[0, 0], [10, 0], [10, 5], [0, 5]]
    boxes = [[0, 0, 10, 11], [0, 0, 10, 5], [0, 0, 10, 5]]
    outlines = [slanted, upright, [[0, 0], [10, 5]]]
    data = Dataset.from_arrays([np.zeros((60, 60))], [boxes], [["a", "b", "c"]], [outlines])
    (example,) = data
    assert example.corners_of("a").round(6).tolist() == [[[4, 0], [10, 8], [6, 11], [0, 3]]]
    assert example.corners_of("b").tolist() == example.corners_of("c").tolist() == [upright]
    assert example.corners_of("d").shape == (0, 4, 2)
    assert [data.has_angles(label) for label in "abc"] == [True, False, False]
    assert data.problems == (
        "outlines[0][2]: the outline has fewer than three points. Its box is used.",
    )
    assert not example.outlines[0].flags.writeable and example.outlines[2] is None


def test_partial_marks_labelled_images_and_not_negatives(tmp_path):
    write_set(coco, tmp_path / "set")
    write_image(tmp_path / "scenes" / "1.png")
    data = read_dataset(tmp_path / "set", negatives=tmp_path / "scenes", partial=True)
    assert [example.partial for example in data] == [True, True, True, False]
    assert not any(example.partial for example in read_dataset(tmp_path / "set"))
