import numpy as np
import pytest

from brfkit import DataError, Dataset, Example, read_dataset
from brfkit.media.stills import FilePage
from tests.readers.formats import LABELS, coco, contents, write_image, write_set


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


def test_adding_merges_the_same_pixels_and_no_others():
    stack, near, far = np.zeros((3, 60, 60), np.uint8), [[0, 0, 9, 9]], [[20, 20, 40, 40]]
    cats = Dataset.from_arrays(stack[:2], [near, near], "cat")
    dogs = Dataset.from_arrays(stack[1:], [far, far], "dog")
    assert [example.labels for example in cats + dogs] == [("cat",), ("cat", "dog"), ("dog",)]
    assert (cats + cats).counts() == {"cat": 2}
    assert len(Dataset.of(cats.examples * 3) + dogs) == 7
    with pytest.raises(DataError, match="different boxes of 'cat'"):
        cats + Dataset.from_arrays(stack[:1], [far], "cat")


def test_adding_knows_a_file_by_any_path_and_keeps_pages_apart(tmp_path):
    file = tmp_path / "a.tif"
    images = FilePage(file, 0), FilePage(file, 1), FilePage(tmp_path / "b" / ".." / "a.tif", 1)
    first, second, third = (Dataset.of([Example(image, (9, 9))]) for image in images)
    assert [example.image for example in first + second + third] == list(images[:2])


def test_two_selections_and_negatives_among_the_images_double_nothing(tmp_path):
    for name in LABELS:
        write_image(tmp_path / name)
    file = coco(tmp_path, LABELS)
    both = read_dataset(file, labels="cat") + read_dataset(file, labels="dog")
    overlapping = read_dataset(file, negatives=tmp_path, partial=True)
    for data in both, overlapping:
        assert len(data) == len(LABELS) and contents(data) == LABELS
    assert [example.partial for example in overlapping] == [True, True, False]
