"""Saving labels for other tools, and reading them back."""

import json
import shutil

import attrs
import numpy as np
import pytest
from pycocotools.coco import COCO

from brfkit import Example, read_dataset
from brfkit.datasets.writing import label_formats, save_labels
from brfkit.errors import DataError
from tests.readers.formats import HEIGHT, WIDTH, contents, write, write_image

every_format = pytest.mark.parametrize("form", sorted(label_formats()))
per_image = pytest.mark.parametrize("form", ["yolo", "voc", "labelme"])
SLANTED = [[44, 20], [50, 28], [26, 46], [20, 38]]


def example(path, label="cat", box=(10.25, 20, 41, 50.5), **more):
    return Example(write_image(path), (HEIGHT, WIDTH), [box], [label], **more)


def described(examples):
    return {each.image: (each.labels, each.boxes.tolist()) for each in examples}


@every_format
@pytest.mark.parametrize("folder", ["photos", "labels", "photos/labels", "far/away", "."])
@pytest.mark.parametrize(
    "names", [["a.png", "a.jpg", "classes.png", "b.c é&.png"], ["day1/a.png", "day2/a.png"]]
)
def test_saved_labels_are_read_back_wherever_they_are_moved(form, folder, names, tmp_path):
    def examples(root):
        boxed = [example(root / "photos" / name, f"<{i}> é&") for i, name in enumerate(names)]
        return [*boxed, Example(write_image(root / "photos" / f"{names[0]}-0.png"), (70, 120))]

    save_labels(examples(tmp_path / "old"), ["unseen"], tmp_path / "old" / folder, form)
    shutil.move(tmp_path / "old", tmp_path / "new")
    data = read_dataset(tmp_path / "new" / folder)
    assert described(data) == described(examples(tmp_path / "new")) and not data.problems


@every_format
def test_corners_are_read_back(form, tmp_path):
    turned = example(tmp_path / "in" / "a.png", box=(20, 20, 50, 46), outlines=[SLANTED])
    saved = [turned, example(tmp_path / "in" / "b.png")]
    save_labels(saved, ["cat"], tmp_path / "out", form)
    for first, second in zip(saved, read_dataset(tmp_path / "out"), strict=True):
        np.testing.assert_allclose(first.corners_of("cat"), second.corners_of("cat"), atol=0.01)
        np.testing.assert_allclose(first.boxes, second.boxes, atol=0.01)


@per_image
def test_only_files_that_are_still_brfkits_own_are_replaced(form, tmp_path):
    def save(names, box):
        found = [example(tmp_path / "in" / f"{name}.png", box=box) for name in names]
        return save_labels(found, "cat", tmp_path / "out", form)

    changed, same, *_ = save("ab", (1, 2, 30, 40)).written
    write(changed, changed.read_text() + "\n")
    foreign = write(same.with_stem("c"), same.read_text().replace("b.png", "c.png"))
    before = changed.read_bytes(), foreign.read_bytes()
    for _ in range(2):
        assert save("abc", (5, 6, 70, 60)) == ([same], [changed, foreign])
    assert (changed.read_bytes(), foreign.read_bytes()) == before
    boxes = [each.boxes[0, 0] for each in read_dataset(tmp_path / "out")]
    assert boxes == [1, 5, 1]


@per_image
def test_a_second_run_keeps_the_labels_of_a_namesake(form, tmp_path):
    saved = [example(tmp_path / name / "a.png", name) for name in ("day", "night")]
    for each in saved:
        save_labels([each], each.labels, tmp_path / "out", form)
    assert described(read_dataset(tmp_path / "out")) == described(saved)


def test_coco_loads_in_pycocotools_and_is_not_replaced_once_changed(tmp_path):
    saved = [example(tmp_path / "in" / "a.png", box=(20, 20, 50, 46), outlines=[SLANTED])]
    (file,) = save_labels(saved, ["dog", "cat"], tmp_path / "out", "coco").written
    coco = COCO(file)
    assert coco.imgs[1]["file_name"] == "a.png" and coco.cats[2]["name"] == "cat"
    assert coco.anns[1]["bbox"] == [20, 20, 30, 26] and coco.anns[1]["category_id"] == 2
    edited = write(file, json.dumps(coco.dataset, indent=1)).read_bytes()
    with pytest.raises(DataError, match="Nothing was saved"):
        save_labels(saved, ["cat"], tmp_path / "out", "coco")
    assert file.read_bytes() == edited


def test_yolo_keeps_a_persons_class_numbers(tmp_path):
    write_image(tmp_path / "own.png")
    write(tmp_path / "own.txt", "0 0.5 0.5 0.5 0.2")
    saved = [example(tmp_path / "a.png")]
    with pytest.raises(DataError, match="class numbers have no names"):
        save_labels(saved, ["cat"], tmp_path)
    write(tmp_path / "classes.txt", "dog\n")
    with pytest.raises(DataError, match=r"classes\.txt would have to be replaced"):
        save_labels(saved, ["cat"], tmp_path)
    assert not (tmp_path / "a.txt").exists()
    write(tmp_path / "classes.txt", "dog\ncat\n")
    save_labels(saved, ["cat"], tmp_path)
    assert [each.labels for each in read_dataset(tmp_path)] == [("cat",), ("dog",)]


def test_a_yolo_file_that_a_person_adds_is_read_too(tmp_path):
    save_labels([example(tmp_path / "in" / "a.png")], ["cat"], tmp_path / "out")
    write_image(tmp_path / "in" / "b.png")
    write(tmp_path / "out" / "b.txt", "0 0.5 0.5 0.5 0.2")
    assert contents(read_dataset(tmp_path / "out"))["b.png"] == [("cat", 30, 28, 90, 42)]


def test_a_file_that_a_tool_saved_again_still_finds_its_image(tmp_path):
    saved = [example(tmp_path / "in" / "a.png")]
    (file,) = save_labels(saved, ["cat"], tmp_path / "out", "voc").written
    write(file, file.read_text().replace("../in/", "/on/another/computer/"))
    assert described(read_dataset(tmp_path / "out")) == described(saved)


def test_what_a_format_cannot_say_is_refused(tmp_path):
    partial = example(tmp_path / "a.png", partial=True, rejected=[[1, 2, 3, 4]], ignored=[True])
    save_labels([partial], ["cat"], tmp_path / "out", "labelme")
    (back,) = read_dataset(tmp_path / "out")
    assert back.partial and back.ignored.all() and back.rejected.tolist() == [[1, 2, 3, 4]]
    for refused, cause in (
        (partial, "partly labelled"),
        (attrs.evolve(partial, partial=False), "ignore regions"),
        (Example(np.zeros((9, 9)), (9, 9)), "only for image files"),
    ):
        with pytest.raises(DataError, match=cause):
            save_labels([refused], ["cat"], tmp_path / "other", "yolo")
    assert not (tmp_path / "other").exists()


def test_a_character_that_xml_cannot_hold_is_refused(tmp_path):
    with pytest.raises(DataError, match=r"XML cannot hold the character '\\x1b'"):
        save_labels([example(tmp_path / "a.png", "cat\x1b")], [], tmp_path / "out", "voc")
