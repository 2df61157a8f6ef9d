import pytest

from brfkit.datasets.read import read_dataset
from brfkit.errors import DataError
from tests.readers.formats import LABELS, contents, write, write_image, yolo_rows

ROW = "0 0.5 0.5 0.5 0.2"
BOX = (30, 28, 90, 42)
VALID = {"b é.png": LABELS["b é.png"], "empty.png": []}


def write_splits(root, pattern):
    for split, labels in ("train", {"a.png": LABELS["a.png"]}), ("valid", VALID):
        yolo_rows(root / pattern.format(split=split, kind="labels"), labels)
        for name in labels:
            write_image(root / pattern.format(split=split, kind="images") / name)


@pytest.mark.parametrize(
    ("pattern", "paths"),
    [
        ("{split}/{kind}", "train: ../train/images\nval: ../valid/images\ntest: ../test/images"),
        ("{split}/{kind}", "train: C:\\me\\train\\images\nval: C:\\me\\valid\\images"),
        ("{kind}/{split}", "path: /content/gone\ntrain: images/train\nval: [images/valid]\ntest:"),
        ("{kind}/{split}", "train: images/train\nval: val.txt"),
        ("{kind}/{split}", "train: images/train\nval: Val.TXT"),
    ],
)
def test_the_splits_of_a_data_yaml(pattern, paths, tmp_path):
    write_splits(tmp_path, pattern)
    write(tmp_path / "val.txt", "./images/valid/b é.png\n/gone/images/valid/empty.png\n")
    config = write(tmp_path / "data.yaml", f"{paths}\nnames: [dog, cat]\n")
    assert contents(read_dataset(tmp_path, "valid")) == VALID
    assert contents(read_dataset(config, "val")) == VALID
    assert contents(read_dataset(tmp_path / pattern.format(split="valid", kind="images"))) == VALID
    with pytest.raises(DataError, match=r"train, val\. Choose"):
        read_dataset(tmp_path)
    with pytest.raises(DataError, match="test"):
        read_dataset(tmp_path, "test")


@pytest.mark.parametrize("pattern", ["{split}/{kind}", "{kind}/{split}"])
def test_splits_with_only_a_list_of_classes(pattern, tmp_path):
    write_splits(tmp_path, pattern)
    write(tmp_path / "classes.txt", "dog\ncat\n")
    assert contents(read_dataset(tmp_path, "val")) == VALID


@pytest.mark.parametrize(
    ("settings", "row", "name"),
    [
        ("names: [no]", ROW, "no"),
        ("nc: 1", ROW, "0"),
        ("names: [a]", "0\t0,500\t0,500\t0,500\t0,200", "a"),
        ("names: [a]", f"{ROW}\n{ROW}", "a"),
        ("names: [a]", "0 0.25 0.4 0.75 0.4 0.5 0.6", "a"),
        ("names: [a]\nkpt_shape: [1, 3]", f"{ROW} 0.1 0.1 2", "a"),
    ],
)
def test_rows(read, settings, row, name):
    data = read({"data.yaml": f"train: .\n{settings}", "a.txt": row})
    assert contents(data) == {"a.png": [(name, *BOX)]}


def test_cvats_export(tmp_path):
    write_splits(tmp_path, "obj_{split}_data")
    write(tmp_path / "obj.names", "dog\ncat\n")
    assert contents(read_dataset(tmp_path, "val")) == VALID


def test_labels_without_an_image_are_reported(read):
    (problem,) = read({"classes.txt": "cat", "a.txt": ROW, "gone.txt": ROW}).problems
    assert "gone.txt: its image was not found" in problem


def test_without_names_classes_are_numbers(read):
    data = read({"a.txt": ROW})
    assert data.labels == ("0",) and "named by their numbers" in data.problems[0]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("1 0.5 0.5 0.1 0.1", "class 1 is not one of the 1"),
        ("0 50 50 10 10", "fractions"),
        (f"{ROW} 0.9", "confidence"),
        (f"{ROW} 0.9 1", "track id"),
        ("0 0.5 x 0.1 0.1", "expected a number"),
    ],
)
def test_a_bad_row_is_named(read, row, cause):
    with pytest.raises(DataError, match=rf"a\.txt:3: .*{cause}"):
        read({"classes.txt": "cat", "a.txt": f"{ROW}\n\n{row}"})


def test_nested_aliases_are_not_expanded(read):
    levels = [f"l{n + 1}: &l{n + 1} [*l{n}, *l{n}, *l{n}]" for n in range(60)]
    text = "\n".join(["train: .", "l0: &l0 [a]", *levels, "names: *l60"])
    with pytest.raises(DataError, match="names should be a list of names"):
        read({"data.yaml": text, "a.txt": ROW})


@pytest.mark.parametrize("second", ["#", "#1", ""])
def test_a_class_is_numbered_by_its_line(read, second):
    assert read({"classes.txt": f"a\n{second}\nb\nc\n\n", "a.txt": f"2{ROW[1:]}"}).labels == ("b",)


def test_a_line_that_may_be_a_comment_is_refused(read):
    with pytest.raises(DataError, match=r"classes\.txt:1: this could be a comment"):
        read({"classes.txt": "# my classes\ncat", "a.txt": ROW})


def test_two_lists_of_classes_must_agree(read):
    files = {"classes.txt": "cat\n", "labels/classes.txt": "cat", "a.txt": ROW}
    assert read(files).labels == ("cat",)
    with pytest.raises(DataError, match="name the classes"):
        read(files | {"classes.txt": "dog"})


def test_lists_of_classes_and_of_images_need_no_latin_letter(read, tmp_path):
    files = {"labels.txt": "猫\n犬\n", "train.txt": "一.png", "test.txt": "二.png"}
    for stem in "一二":
        write_image(tmp_path / f"{stem}.png")
        files[f"{stem}.txt"] = ROW
    assert contents(read(files, "test")) == {"二.png": [("猫", *BOX)]}
