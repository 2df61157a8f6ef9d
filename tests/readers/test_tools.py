"""Exports as the labelling tools lay them out, spell their names and mark their splits."""

import json

import pytest

from brfkit import read_dataset
from brfkit.errors import DataError
from tests.readers import formats
from tests.readers.formats import (
    LABELS,
    contents,
    label_studio_task,
    percentages,
    write,
    write_image,
)

CAT = ("cat", 30, 28, 90, 42)
ROW = "0 0.5 0.5 0.5 0.2"
CVAT_BOX = 'xtl="30" ytl="28" xbr="90" ybr="42"'


def lay_out(folder, images, files):
    for name in images:
        write_image(folder / name)
    for name, text in files.items():
        write(folder / name, text if isinstance(text, str) else json.dumps(text))
    return folder


def paths(data, folder):
    return [example.image.relative_to(folder).as_posix() for example in data]


def test_cvat_ends_a_plain_shape_on_a_frame_that_nobody_labelled(tmp_path):
    shapes = f'<box frame="0" outside="0" {CVAT_BOX}/><box frame="1" outside="1" {CVAT_BOX}/>'
    text = f'<annotations><track label="cat">{shapes}</track></annotations>'
    lay_out(tmp_path, [f"images/frame_00000{n}.PNG" for n in "01"], {"annotations.xml": text})
    data = read_dataset(tmp_path)
    assert contents(data) == {"frame_000000.PNG": [CAT]} and len(data.unlabelled) == 1


@pytest.mark.parametrize(
    "entry",
    [
        '<image name="frame_000000.png" subset="{0}"><box label="{0}" {1}/></image>',
        '<track label="{0}" subset="{0}" task_id="{0}"><box frame="0" {1}/></track>',
    ],
)
def test_the_subsets_of_a_cvat_project_are_splits(entry, tmp_path):
    subsets = "Validation", "night"
    text = f"<annotations>{''.join(entry.format(name, CVAT_BOX) for name in subsets)}</annotations>"
    images = [f"images/{name}/frame_000000.png" for name in subsets]
    lay_out(tmp_path, images, {"annotations.xml": text})
    for split, subset, image in zip(("val", "night"), subsets, images, strict=True):
        data = read_dataset(tmp_path, split)
        assert (data.labels, paths(data, tmp_path), data.problems) == ((subset,), [image], ())
    with pytest.raises(DataError, match="Validation, night"):
        read_dataset(tmp_path)


@pytest.mark.parametrize(("key", "split"), [("Validation", "val"), ("default", None)])
def test_cvats_ultralytics_export_with_tracks(key, split, tmp_path):
    files = {
        "data.yaml": f"{key}: {key}.txt\nnames:\n  0: cat\npath: .\n",
        f"{key}.txt": f"data/images/{key}/a.png\n",
        f"labels/{key}/a.txt": f"{ROW} 7\n",
    }
    data = read_dataset(lay_out(tmp_path, [f"images/{key}/a.png"], files), split)
    assert contents(data) == {"a.png": [CAT]} and "track id" in data.problems[0]


def test_cvats_voc_export_of_images_in_sub_folders(tmp_path):
    formats.voc(tmp_path / "Annotations" / "day 1", {"a.png": [CAT]})
    lay_out(tmp_path, ["JPEGImages/day 1/a.png"], {"ImageSets/Main/Train.txt": '"day 1/a"\n'})
    assert contents(read_dataset(tmp_path)) == {"a.png": [CAT]}
    assert contents(read_dataset(tmp_path, "train")) == {"a.png": [CAT]}


@pytest.mark.parametrize("settings", [None, "data/obj.data", "cfg/obj.data"])
def test_darknets_lists_are_splits(settings, tmp_path):
    files = {"data/obj/a.txt": ROW, "data/obj/b.txt": ROW, "data/obj.names": "cat\n"}
    files |= {"data/train.txt": "data/obj/a.jpg\n", "data/test.txt": "/old/data/obj/b.jpg\n"}
    if settings:
        lines = "classes = 1", "train = data/train.txt", "valid=data/test.txt", "#test = no"
        files[settings] = "\n".join([*lines, "names = data/obj.names", "backup = backup/"])
    lay_out(tmp_path, ["data/obj/a.jpg", "data/obj/b.jpg"], files)
    source = tmp_path / (settings or "data")
    assert contents(read_dataset(source, "valid" if settings else "test")) == {"b.jpg": [CAT]}
    assert contents(read_dataset(tmp_path / "data", "train")) == {"a.jpg": [CAT]}
    assert contents(read_dataset(tmp_path / "data" / "train.txt")) == {"a.jpg": [CAT]}
    with pytest.raises(DataError, match="--split"):
        read_dataset(tmp_path / "data")


def test_key_points_without_a_data_yaml(read):
    files = {"classes.txt": "cat"}
    assert contents(read(files | {"a.txt": f"{ROW} 0.4 0.5 2 0 0 0"})) == {"a.png": [CAT]}
    with pytest.raises(DataError, match=r"a\.txt:1: .*a polygon, or a box.*\[2, 2\]"):
        read(files | {"a.txt": f"{ROW} 0.4 0.5 0.6 0.5"})
    assert read(files | {"a.txt": "0 0.1 0.1 0.5 0.2 0.6 0.6 0.1 0.3"}).has_angles("cat")


def test_makesense(tmp_path):
    csv = lay_out(tmp_path / "csv", ["a.jpg"], {"labels_my.csv": "cat,30,28,60,14,a.jpg,120,70"})
    yolo = lay_out(tmp_path / "yolo", ["a.jpg"], {"labels/a.txt": ROW, "labels.txt": "cat\ndog"})
    assert contents(read_dataset(csv)) == contents(read_dataset(yolo)) == {"a.jpg": [CAT]}


@pytest.mark.parametrize(
    ("writer", "name"), [(formats.voc, "R&D.png"), (formats.imglab, "R&D's Tür.png")]
)
def test_names_that_tools_leave_unescaped(writer, name, tmp_path):
    labels = {name: [("Tür & Tor", 30, 28, 90, 42)]}
    file = formats.write_set(writer, tmp_path, labels)
    if writer is formats.imglab:
        file.write_bytes(b"<?xml version='1.0' encoding='ISO-8859-1'?>\n" + file.read_bytes())
    assert contents(read_dataset(tmp_path)) == labels


def test_labelme_may_name_its_own_file_as_the_image(tmp_path):
    write_image(tmp_path / "a.png")
    formats.labelme(tmp_path, {"a.json": [CAT]})
    assert contents(read_dataset(tmp_path)) == {"a.png": [CAT]}


def test_labelimg_saves_apart_from_the_images(tmp_path):
    image = write_image(tmp_path / "photos" / "a.png")
    file = formats.voc(tmp_path / "saved", {"a.png": [CAT]})
    write(file, file.read_text().replace("<size>", f"<path>{image}</path><size>"))
    assert contents(read_dataset(tmp_path / "saved")) == {"a.png": [CAT]}


@pytest.mark.parametrize("uploaded", ["0a1b2c3d-my_cat_1", "0a1b2c3d__my%20cat%20%281%29"])
@pytest.mark.parametrize("writer", [formats.label_studio, formats.coco, formats.yolo])
def test_label_studio_renames_what_is_uploaded(writer, uploaded, tmp_path):
    write_image(tmp_path / "images" / "my cat (1).png")
    writer(tmp_path / ("labels" if writer is formats.yolo else "."), {f"{uploaded}.png": [CAT]})
    assert contents(read_dataset(tmp_path)) == {"my cat (1).png": [CAT]}


def test_only_a_persons_finished_work_in_label_studio_counts(tmp_path):
    cat, dog = percentages(*CAT), percentages("dog", 1, 2, 30, 40)
    skipped = label_studio_task("skipped.png", was_cancelled=True)
    predicted = label_studio_task("predicted.png", cat)
    predicted["predictions"], predicted["annotations"] = predicted["annotations"], []
    twice = label_studio_task("twice.png", cat, ground_truth=True, updated_at="2024")
    twice["annotations"] += label_studio_task("twice.png", dog, updated_at="2025")["annotations"]
    brushed = label_studio_task("brushed.png", {"rle": [1], "brushlabels": ["cat"]})
    tasks = [skipped, predicted, twice, brushed]
    lay_out(tmp_path, [task["data"]["image"] for task in tasks], {"export.json": tasks})
    data = read_dataset(tmp_path)
    assert contents(data) == {"twice.png": [CAT]}
    assert "2 annotations" in data.problems[0] and "brush" in data.problems[1]


def test_label_studios_short_json(read):
    region = percentages(*CAT) | {"original_width": 120, "original_height": 70}
    task = {"photo": "http://localhost/a.png?x=1", "label": [region], "annotation_id": 1}
    assert contents(read({"export.json": json.dumps([task])})) == {"a.png": [CAT]}


def test_edge_impulses_export(tmp_path):
    files = []
    for split, boxes in ("training", LABELS["a.png"]), ("testing", [CAT]):
        formats.write_set(formats.edge_impulse, tmp_path / split, {"a.png": boxes})
        own = formats.edge_impulse_boxes(boxes)
        files.append({"path": f"{split}/a.png", "category": split, "boundingBoxes": own})
    from_folders = contents(read_dataset(tmp_path, "test"))
    write(tmp_path / "info.labels", json.dumps({"version": 1, "files": files}))
    assert contents(read_dataset(tmp_path, "test")) == from_folders == {"a.png": [CAT]}
    with pytest.raises(DataError, match="testing, training"):
        read_dataset(tmp_path)


def test_roboflows_oriented_boxes_come_with_a_data_yaml(tmp_path):
    name = "a_jpg.rf.0123abcd"
    files = {
        "data.yaml": "train: train/images\nval: valid/images\nnames: [cat]",
        f"train/labelTxt/{name}.txt": "30 28 90 28 90 42 30 42 cat 0\n1 1 9 1 9 9 1 9 big dog 1",
    }
    (example,) = read_dataset(lay_out(tmp_path, [f"train/images/{name}.jpg"], files), "train")
    assert example.labels == ("cat", "big dog") and example.ignored.tolist() == [False, True]
