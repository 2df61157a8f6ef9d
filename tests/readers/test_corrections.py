"""The labels that the labelling page saves in brfkit-labels/."""

import json
import os

import pytest

from brfkit import read_dataset
from brfkit.errors import DataError
from tests.readers import formats
from tests.readers.formats import WRITERS, contents, expected, write, write_image, write_set

FOX = [("fox", 1, 2, 30, 40)]


def correct(folder, name, boxes=FOX, **flags):
    image = write_image(folder / name)
    file = (folder / "brfkit-labels" / name).with_suffix(".json")
    shapes = [
        {"label": label, "points": [[x1, y1], [x2, y2]], "shape_type": "rectangle"}
        for label, x1, y1, x2, y2 in boxes
    ]
    content = {"flags": flags, "shapes": shapes, "imagePath": os.path.relpath(image, file.parent)}
    return write(file, json.dumps(content))


@pytest.mark.parametrize("writer", WRITERS)
def test_a_correction_takes_the_place_of_an_images_own_labels(writer, tmp_path):
    write_set(writer, tmp_path)
    file = correct(tmp_path, "a.png")
    correct(tmp_path, "new.png")
    correct(tmp_path, "day2/deep.png", [])
    data = read_dataset(tmp_path)
    assert contents(data) == expected(writer) | {"a.png": FOX, "new.png": FOX, "deep.png": []}
    assert data.problems == () and file in data.label_files


def test_a_folder_with_no_labels_of_its_own(tmp_path):
    correct(tmp_path, "day1/1.png", [*FOX, ("__background__", 50, 5, 60, 15)], partial=True)
    correct(tmp_path, "day2/1.png", partial=False)
    write_image(tmp_path / "day2" / "2.png")
    for path in tmp_path, tmp_path / "brfkit-labels":
        first, second = data = read_dataset(path)
        assert data.counts() == {"fox": 2} and first.image == tmp_path / "day1" / "1.png"
        assert (first.partial, first.rejected.tolist()) == (True, [[50, 5, 60, 15]])
        assert (second.partial, second.rejected.shape) == (False, (0, 4))
        assert "1 image is not labelled" in data.problems[0]
    assert [each.image for each in read_dataset(tmp_path / "day2")] == [second.image]


def test_a_deleted_image_passes_its_labels_to_no_namesake(tmp_path):
    correct(tmp_path, "1.png")
    correct(tmp_path, "2.png")
    write_image(tmp_path / "other" / "1.png")
    (tmp_path / "1.png").unlink()
    data = read_dataset(tmp_path)
    assert list(contents(data)) == ["2.png"] and "was not found" in data.problems[0]


@pytest.mark.parametrize("has_own_labels", [False, True])
def test_corrections_stay_in_their_split(has_own_labels, tmp_path):
    for split in "train", "test":
        if has_own_labels:
            write_set(formats.coco, tmp_path / split, {"a.png": []})
        correct(tmp_path, f"{split}/a.png", [(split, 1, 2, 30, 40)])
        correct(tmp_path / split, "new.png", [(split, 1, 2, 30, 40)])
    assert read_dataset(tmp_path, "test").counts() == {"test": 2}
    assert read_dataset(tmp_path / "train").counts() == {"train": 2}
    with pytest.raises(DataError, match="--split"):
        read_dataset(tmp_path)


@pytest.mark.parametrize("named", ["annotations", "annotations/labels.json"])
def test_labels_that_are_named_are_read_alone_and_say_so(named, tmp_path):
    write_set(lambda folder, labels: formats.coco(folder / "annotations", labels), tmp_path)
    correct(tmp_path, "a.png")
    data = read_dataset(tmp_path / named)
    assert contents(data) == formats.LABELS and "brfkit-labels is not read" in data.problems[0]
