"""What holds whatever the format."""

import codecs
import re

import numpy as np
import pytest
import safetensors.numpy

from brfkit.datasets.read import read_dataset, reader_for
from brfkit.errors import DataError
from tests.readers import formats
from tests.readers.formats import LABELS, WRITERS, contents, expected, write, write_image, write_set

every_format = pytest.mark.parametrize("writer", WRITERS)
STRAYS = {
    "package.json": '{"categories": ["tools"], "images": ["logo.png"]}',
    "broken.json": '{"a": ',
    "results.json": '[{"image_id": 1, "category_id": 1, "bbox": [1, 2, 3, 4], "score": 1}]',
    "0cascade.xml": "<?xml version='1.0'?><!-- <annotation> --><opencv_storage><cascade/>",
    "0broken.xml": "<<<",
    "README.roboflow.txt": "Made for a test.\nA line looks like this:\na.png 1 1 2 3 4\n",
    "numbers.txt": "0 0.5 0.5 0.1 0.1\n",
    "detections.csv": "image,label,score,x1,y1,x2,y2\na.png,cat,1,1,2,3,4\n",
    "sizes.csv": "photo,bytes,across,down,depth,camera\na.png,1,2,3,4,mine\n",
    "prices.csv": 'item,"price\n1,2',
    "settings.yaml": "a: [",
    "._labels.json": '{"images": [{"file_name": 1}]}',
}


@every_format
def test_the_same_labels_give_the_same_data_set(writer, tmp_path):
    write_set(writer, tmp_path)
    data = read_dataset(tmp_path)
    assert contents(data) == expected(writer)
    assert {example.size for example in data} == {(70, 120)}
    assert not any(example.ignored.any() for example in data)
    assert data.problems == ()


@every_format
def test_images_need_no_latin_letter_in_their_names(writer, tmp_path):
    labels = {"猫.png": LABELS["a.png"], "пёс.png": LABELS["b é.png"]}
    write_set(writer, tmp_path, labels)
    assert contents(read_dataset(tmp_path)) == expected(writer, labels)


@every_format
def test_an_unlabelled_image_is_counted_and_left_out(writer, tmp_path):
    write_set(writer, tmp_path)
    write_image(tmp_path / "new1.png")
    write_image(tmp_path / "new2.JPG")
    data = read_dataset(tmp_path)
    assert contents(data) == expected(writer)
    (problem,) = data.problems
    assert "2 images are not labelled" in problem and "new1.png" in problem


@every_format
def test_stray_files_change_nothing(writer, tmp_path):
    write_set(writer, tmp_path)
    for name, text in STRAYS.items():
        write(tmp_path / name, text)
    assert contents(read_dataset(tmp_path)) == expected(writer)


@every_format
@pytest.mark.parametrize("line_end", [b"\r\n", b"\r", b"\n\n"])
def test_line_ends_and_byte_order_marks(writer, line_end, tmp_path):
    write_set(writer, tmp_path)
    for file in tmp_path.rglob("*.*"):
        if file.suffix != ".png":
            file.write_bytes(codecs.BOM_UTF8 + file.read_bytes().replace(b"\n", line_end))
    assert contents(read_dataset(tmp_path)) == expected(writer)


@every_format
def test_sub_folders_are_splits(writer, tmp_path):
    for split, name in ("train", "a.png"), ("valid", "b é.png"):
        write_set(writer, tmp_path / "export" / split, {name: LABELS[name]})
    wanted = expected(writer, {"b é.png": LABELS["b é.png"]})
    assert contents(read_dataset(tmp_path, "val")) == wanted
    with pytest.raises(DataError, match=r"train, valid.*--split"):
        read_dataset(tmp_path)
    with pytest.raises(DataError, match="no split 'test'"):
        read_dataset(tmp_path, "test")


@every_format
def test_the_working_directory_can_be_the_data_set(writer, tmp_path, monkeypatch):
    write_set(writer, tmp_path)
    monkeypatch.chdir(tmp_path)
    assert contents(read_dataset(".")) == expected(writer)


@pytest.mark.parametrize(
    "writer", [w for w in WRITERS if w not in (formats.yolo, formats.yolo_yaml)]
)
def test_a_missing_image_is_reported_with_its_place(writer, tmp_path):
    file = write_set(writer, tmp_path)
    (tmp_path / "a.png").unlink()
    data = read_dataset(tmp_path)
    assert list(contents(data)) == ["b é.png", "empty.png"]
    (problem,) = data.problems
    assert problem.startswith(str(file)) and re.search(r"'a(\.png)?' was not found", problem)


@pytest.mark.parametrize(
    "writer", [formats.coco, formats.yolo, formats.opencv, formats.csv, formats.labelme]
)
def test_another_encoding_is_refused_by_name(writer, tmp_path):
    file = write_set(writer, tmp_path)
    file.write_bytes(file.read_text("utf-8").encode("utf-16"))
    with pytest.raises(DataError, match=f"{file.name} is not UTF-8"):
        read_dataset(tmp_path)


@pytest.mark.parametrize(
    "writer", [formats.coco, formats.voc, formats.imglab, formats.labelme, formats.cvat]
)
@pytest.mark.parametrize("kept", [3, -20])
def test_a_cut_off_file_names_the_cause(writer, kept, tmp_path):
    file = write_set(writer, tmp_path, {"a.png": LABELS["a.png"]})
    file.write_bytes(file.read_bytes()[:kept])
    with pytest.raises(DataError, match=f"{file.name} is not valid (JSON|XML).*line"):
        read_dataset(tmp_path)


@pytest.mark.parametrize(
    "writer", [formats.coco, formats.voc, formats.csv, formats.labelme, formats.cvat]
)
@pytest.mark.parametrize(
    ("stored", "orientation", "cause"),
    [((70, 120), 6, None), ((120, 70), 6, "EXIF"), ((60, 35), None, "resized")],
)
def test_a_declared_size_must_be_the_upright_one(writer, stored, orientation, cause, tmp_path):
    write_set(writer, tmp_path)
    write_image(tmp_path / "a.png", stored, orientation)
    data = read_dataset(tmp_path)
    if cause is None:
        assert contents(data) == LABELS
    else:
        (problem,) = data.problems
        assert "a.png" not in contents(data) and re.search(f"120 x 70.*{cause}", problem)


@pytest.mark.parametrize("suffix", [".brf", ".json", ".xml", ".txt", ".csv", ".dat", ".yaml", ""])
def test_a_model_file_is_not_labels(suffix, tmp_path):
    file = tmp_path / f"model{suffix}"
    metadata = {"about": '{"names": ["a"], "train": 1, "images": [{"file_name": "a.png"}]}'}
    safetensors.numpy.save_file({"table": np.arange(999)}, file, metadata)
    assert reader_for(file) is None


@pytest.mark.parametrize("name", sorted(STRAYS.keys() - {"._labels.json", "detections.csv"}))
def test_a_stray_file_is_not_labels(name, tmp_path):
    assert reader_for(write(tmp_path / name, STRAYS[name])) is None


def test_two_formats_in_one_folder_need_a_choice(tmp_path):
    write_set(formats.voc, tmp_path)
    file = formats.csv(tmp_path, LABELS)
    with pytest.raises(DataError, match="both"):
        read_dataset(tmp_path)
    assert contents(read_dataset(file)) == LABELS


@pytest.mark.parametrize(
    ("labels", "images", "written"),
    [
        ("annotations/instances_{}.json", "{}", ""),
        ("{}.json", "images/{}", ""),
        ("{}/labels.json", "images/{}", ""),
        ("{}.json", "{}/images", "/old/{}/images/"),
    ],
)
@pytest.mark.parametrize("splits", [("train", "valid"), ("test", "training")])
def test_a_missing_image_is_not_taken_from_another_split(labels, images, written, splits, tmp_path):
    own, other = splits
    for split, name in (own, "1.png"), (other, "1.png"), (other, "2.png"):
        write_image(tmp_path / images.format(split) / name)
    names = [written.format(own) + name for name in ("1.png", "2.png")]
    data = read_dataset(
        formats.coco(tmp_path, dict.fromkeys(names, LABELS["a.png"]), labels.format(own))
    )
    assert [example.image for example in data] == [tmp_path / images.format(own) / "1.png"]
    assert "2.png' was not found" in data.problems[0]
    assert f"{tmp_path / images.format(other) / '2.png'}, of another split" in data.problems[0]


def test_label_files_name_splits_of_any_name(tmp_path):
    for name in "day/1.png", "night/2.png":
        write_image(tmp_path / name)
    for split in "day", "night":
        formats.coco(tmp_path, {"1.png": LABELS["a.png"], "2.png": []}, f"{split}.json")
    assert list(contents(read_dataset(tmp_path, "day"))) == ["1.png"]


def test_labels_of_no_split_may_use_every_splits_images(tmp_path):
    for name in "train/1.png", "val/2.png":
        write_image(tmp_path / "test" / name)
    formats.coco(tmp_path / "test", {"1.png": LABELS["a.png"], "2.png": []}, "trainval.json")
    assert len(read_dataset(tmp_path / "test")) == 2


@pytest.mark.parametrize("writer", [formats.voc, formats.labelme])
@pytest.mark.parametrize(("labels", "images"), [(".", "."), ("Annotations", "JPEGImages")])
def test_labels_in_sub_folders_are_read_with_their_own_images(writer, labels, images, tmp_path):
    boxes = {".": LABELS["a.png"], "day2": [], "day2/late": LABELS["b é.png"], "test": []}
    for folder, own in boxes.items():
        writer(tmp_path / labels / folder, {"1.png": own})
        write_image(tmp_path / images / folder / "1.png")
    data = read_dataset(tmp_path)
    found = {str(each.image.parent.relative_to(tmp_path / images)): each.labels for each in data}
    assert found == {".": ("cat", "dog"), "day2": (), "day2/late": ("dog",)}
    (problem,) = data.problems
    assert "test holds labels too, but is named like a split" in problem
    write(tmp_path / "ImageSets" / "Main" / "val.txt", "1\nday2/late/1\n")
    assert [len(each.labels) for each in read_dataset(tmp_path, "val")] == [2, 1]


def test_an_image_that_two_folders_label_is_left_out(tmp_path):
    write_set(formats.voc, tmp_path)
    formats.voc(tmp_path / "annotations", {"a.png": LABELS["b é.png"]})
    data = read_dataset(tmp_path)
    assert "a.png" not in contents(data) and "is also labelled by" in data.problems[0]


@pytest.mark.parametrize("writer", [formats.labelme, formats.edge_impulse, formats.createml])
@pytest.mark.parametrize("top", ["```json", "// my labels"])
def test_a_line_above_json_is_named(writer, top, tmp_path):
    file = write_set(writer, tmp_path)
    write(file, f"{top}\n{file.read_text()}")
    with pytest.raises(DataError, match=f"{file.name} is not valid JSON.*line 1"):
        read_dataset(tmp_path)
