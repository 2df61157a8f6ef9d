"""COCO and LabelMe."""

import json

import pytest

from brfkit.datasets.read import read_dataset
from brfkit.errors import DataError
from tests.readers.formats import LABELS, coco, coco_content, contents, write_image


def coco_with(**fields):
    content = coco_content({"a.png": [("cat", 10, 20, 50, 40)]})
    content["annotations"][0].update(fields)
    return {"labels.json": json.dumps(content)}


def test_cocos_own_layout(tmp_path):
    for split, boxes in ("train", LABELS["a.png"]), ("val", LABELS["b é.png"]):
        write_image(tmp_path / f"{split}2017" / "1.png")
        for task in "instances", "captions", "person_keypoints":
            coco(tmp_path / "annotations", {"1.png": boxes}, f"{task}_{split}2017.json")
    data = read_dataset(tmp_path, "val")
    assert contents(data) == {"1.png": LABELS["b é.png"]}
    assert data.examples[0].image == tmp_path / "val2017" / "1.png"
    data = read_dataset(tmp_path / "annotations" / "instances_train2017.json")
    assert data.examples[0].image == tmp_path / "train2017" / "1.png"


def test_crowds_are_ignored_and_ids_are_opaque(read):
    (example,) = read(coco_with(iscrowd=1, image_id="0", category_id=1.0))
    assert (example.labels, example.ignored.tolist()) == (("cat",), [True])


def test_a_rotated_box_is_turned(read):
    data = read(coco_with(attributes={"rotation": 90}))
    assert contents(data) == {"a.png": [("cat", 20, 10, 40, 50)]}
    assert not data.problems


def test_a_polygon_stands_in_for_a_missing_box(read):
    data = read(coco_with(bbox=[], segmentation=[[5, 6, 30, 8, 9, 40]]))
    assert contents(data) == {"a.png": [("cat", 5, 6, 30, 40)]}


@pytest.mark.parametrize(
    ("bbox", "remark"), [([5, 5, 0, 9], "has no area"), ([500, 5, 9, 9], "lies outside")]
)
def test_a_useless_box_becomes_an_ignore_region(read, bbox, remark):
    data = read(coco_with(bbox=bbox))
    assert data.examples[0].ignored.tolist() == [True]
    assert "annotations[0]" in data.problems[0] and remark in data.problems[0]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"category_id": 7}, r"annotations\[0\]: category_id 7"),
        ({"bbox": [1, 2, 3]}, r"annotations\[0\]: bbox should be"),
        ({"bbox": [0.1, 0.1, 0.5, 0.5]}, "not fractions"),
    ],
)
def test_coco_refusals(read, fields, cause):
    with pytest.raises(DataError, match=cause):
        read(coco_with(**fields))


def test_images_are_found_from_dead_paths(tmp_path):
    for folder in "day", "night":
        write_image(tmp_path / "images" / folder / "1.PNG")
    coco(tmp_path, {r"C:\me\Day\1.png": LABELS["a.png"], "/old/night/1": []})
    found = [(each.image.parent.name, len(each.boxes)) for each in read_dataset(tmp_path)]
    assert found == [("day", 2), ("night", 0)]


def test_a_missing_image_lends_no_boxes_to_its_namesake(tmp_path):
    write_image(tmp_path / "day" / "1.png")
    write_image(tmp_path / "a.png")
    coco(tmp_path, {"night/1.png": LABELS["a.png"], "day/1.png": [], "a.png": LABELS["a.png"]})
    data = read_dataset(tmp_path)
    assert list(contents(data)) == ["a.png"] and "both lead to" in data.problems[0]


def test_labelme_shapes(read):
    shapes = [
        {"label": "ball", "shape_type": "circle", "points": [[30, 30], [33, 34]]},
        {"label": "kite", "points": [[5, 6], [30, 8], [9, 40]]},
        {"label": "kite", "shape_type": "line", "points": [[1, 2], [3, 4]]},
        {"label": "__ignore__", "shape_type": "rectangle", "points": [[60, 0], [90, 9]]},
    ]
    data = read({"a.json": json.dumps({"shapes": shapes, "imagePath": "..\\old\\a.png"})})
    assert contents(data)["a.png"] == [
        ("ball", 25, 25, 35, 35),
        ("kite", 5, 6, 30, 40),
        ("kite", 1, 2, 3, 4),
        ("ball", 60, 0, 90, 9),
        ("kite", 60, 0, 90, 9),
    ]
    assert data.examples[0].ignored.tolist() == [False, False, True, True, True]
    assert "shapes[2]: the shape 'line'" in data.problems[0]


def test_detections_are_labels_only_if_named(read, tmp_path):
    content = json.loads(coco_with(score=0.9, category_id=0)["labels.json"])
    content["images"][0]["note"] = "long" * 2**15
    with pytest.raises(DataError, match="scored detections"):
        read({"found.json": json.dumps(content)})
    assert read_dataset(tmp_path / "found.json").labels == ("dog",)
    assert read(coco_with()).labels == ("cat",)
