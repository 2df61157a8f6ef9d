import csv
import io
import json
import os
import shutil
import threading
from fractions import Fraction

import attrs
import cv2
import numpy as np
import pytest
from PIL import Image
from pycocotools.coco import COCO

import brfkit
from brfkit.media.tones import ToneRange
from brfkit.media.video_writer import video_writer
from brfkit.support.boxes import iou
from tests.helpers import (
    as_coco,
    relabelled,
    write_images,
)
from tests.media.clips import numbered_frames, write_clip
from tests.readers import formats


def test_every_format_holds_the_same_detections(run, files, detector, unseen_scenes):
    expected = np.vstack([detector.detect(example.image).boxes for example in unseen_scenes])

    def output(name):
        return run("detect", files / "model.brf", files / "test", "--format", name)[1]

    lines = [json.loads(line) for line in output("jsonl").splitlines()]
    corners = np.array([entry["bbox"] for entry in json.loads(output("coco"))["annotations"]])
    for boxes in (
        [found["box"] for line in lines for found in line["detections"]],
        [
            [row[key] for key in ("x1", "y1", "x2", "y2")]
            for row in csv.DictReader(io.StringIO(output("csv")))
        ],
        [line.split()[2:6] for line in output("table").splitlines()[1:]],
        np.hstack([corners[:, :2], corners[:, :2] + corners[:, 2:]]),
    ):
        np.testing.assert_allclose(np.array(boxes, float), expected, atol=0.051)


def test_an_unreadable_file_does_not_stop_the_rest(run, files, unseen_scenes, tmp_path):
    image = unseen_scenes.examples[0].image
    for name in "ab":
        write_images([image], tmp_path / "in" / name)
    (tmp_path / "in" / "a" / "0.jpg").write_text("no image")
    arguments = "detect", files / "model.brf", tmp_path / "in", "--format", "jsonl", "--draw"
    status, out, err = run(*arguments, tmp_path / "drawn")
    assert (status, len(out.splitlines())) == (1, 2)
    assert "0.jpg: it is not an image" in err
    drawn = sorted((tmp_path / "drawn").iterdir())
    assert [path.name for path in drawn] == ["000-2.png", "000.png"]
    assert np.ptp(brfkit.read_image(drawn[0]), axis=2).max() > 100
    assert "would write over the inputs" in run(*arguments, tmp_path / "in" / "a")[2]


def test_video_in_and_out(run, files, unseen_scenes, tmp_path):
    with video_writer(tmp_path / "day" / "clip.mp4", Fraction(10)) as write:
        for example in unseen_scenes:
            write(Image.fromarray(example.image).convert("RGB"))
    (tmp_path / "broken.avi").write_text("no video")
    arguments = "--format", "jsonl", "--draw", tmp_path / "drawn"
    status, out, err = run("detect", files / "model.brf", tmp_path, *arguments)
    assert status == 1
    assert "broken.avi" in err
    lines = [json.loads(line) for line in out.splitlines()]
    assert [line["frame"] for line in lines] == list(range(15))
    for line, example in zip(lines, unseen_scenes, strict=True):
        best = np.array([line["detections"][0]["box"]])
        assert iou(best, example.boxes).max() > 0.6
    drawn = cv2.VideoCapture(str(tmp_path / "drawn" / "clip.mp4"))
    assert (drawn.get(cv2.CAP_PROP_FPS), drawn.get(cv2.CAP_PROP_FRAME_COUNT)) == (10, 15)
    assert drawn.read()[1].shape == (120, 160, 3)
    assert run("detect", files / "model.brf", tmp_path, *arguments)[1] == out


def test_labels_stay_text(run, files, detector, tmp_path):
    relabelled(detector, "=1+[red]\x1b").save(model := tmp_path / "m.brf")
    out = run("detect", model, files / "test" / "000.png", "--format", "csv")[1]
    assert {row["label"] for row in csv.DictReader(io.StringIO(out))} == {"'=1+[red]\\x1b"}
    assert "=1+[red]\\x1b" in run("inspect", model)[1]


@pytest.mark.parametrize(
    ("name", "format_name"), [("a.csv", "csv"), ("a.JSONL", "jsonl"), ("a.json", "coco")]
)
def test_the_suffix_gives_the_format(run, files, tmp_path, name, format_name):
    command = "detect", files / "model.brf", files / "test" / "000.png"
    assert run(*command, "-o", tmp_path / name)[:2] == (0, "")
    assert (tmp_path / name).read_text() == run(*command, "--format", format_name)[1]
    assert run("detect", files / "model.brf", "absent.png", "-o", tmp_path / name)[0] == 1
    assert "000.png" in (tmp_path / name).read_text()


def test_counts_include_zeros(run, files, detector, unseen_scenes, tmp_path):
    images = [unseen_scenes.examples[0].image, np.zeros((80, 80), np.uint8)]
    out = run("detect", files / "model.brf", write_images(images, tmp_path), "--format", "counts")[
        1
    ]
    counts = [int(row["face"]) for row in csv.DictReader(io.StringIO(out))]
    assert counts == [len(detector.detect(images[0])), 0] and counts[0]


def test_coco_is_a_data_set_of_its_folder(run, files, tmp_path):
    folder = shutil.copytree(files / "crops", tmp_path / "photos" / "monday").parent
    shutil.copy(files / "test" / "000.png", folder)
    assert run("detect", files / "model.brf", folder, "-o", tmp_path / "found.json")[0] == 0
    coco = COCO(tmp_path / "found.json")
    assert [image["file_name"] for image in coco.loadImgs([1, 2])] == ["000.png", "monday/000.png"]
    assert coco.getAnnIds(imgIds=1) and {"info", "licenses"} <= coco.dataset.keys()


def test_coco_names_the_images_of_a_label_file_from_its_folder(run, files, monkeypatch):
    monkeypatch.chdir(files)
    out = run("detect", "model.brf", "test/annotations.json", "--format", "coco")[1]
    assert json.loads(out)["images"][0]["file_name"] == "000.png"


def test_coco_results_use_the_data_sets_ids(run, files, unseen_scenes, tmp_path):
    images = write_images([e.image for e in unseen_scenes], tmp_path / "images" / "val")
    for split, first_id in ("train", 500), ("val", 900):
        truth = as_coco(unseen_scenes)
        truth["categories"] = [{"id": 7, "name": "face"}, {"id": 0, "name": "face"}]
        for image in truth["images"]:
            image["id"] = first_id - image["id"]
        for box in truth["annotations"]:
            box.update(image_id=first_id - box["image_id"], category_id=7)
        formats.write(tmp_path / "annotations" / f"instances_{split}.json", json.dumps(truth))
    shutil.copy(images / "000.png", images / "unlisted.png")
    command = "detect", files / "model.brf", images, "--format", "coco-results"
    status, _, err = run(*command, "-o", tmp_path / "results.json")
    assert status == 0 and "unlisted.png" in err
    results = COCO(tmp_path / "annotations" / "instances_val.json").loadRes(
        str(tmp_path / "results.json")
    )
    for index, example in enumerate(unseen_scenes):
        x, y, width, height = results.loadAnns(results.getAnnIds(900 - index, 7))[0]["bbox"]
        assert iou(np.array([[x, y, x + width, y + height]]), example.boxes).max() > 0.5
    images.rename(unnamed := images.with_name("some"))
    command = "detect", files / "model.brf", unnamed, "--format", "coco-results"
    assert "different ids" in run(*command)[2]
    out = run(*command, "--annotations", tmp_path / "annotations" / "instances_train.json")[1]
    assert json.loads(out)[0]["image_id"] == 500
    listed = "detect", files / "model.brf", files / "test" / "annotations.json"
    assert json.loads(run(*listed, "--format", "coco-results")[1])[0]["image_id"] == 0


def test_every_format_carries_angles(run, files, monkeypatch):
    corners = [[50.0, 20.0], [80.0, 50.0], [50.0, 80.0], [20.0, 50.0]]
    columns = [[20.0, 20, 80, 80]], [0.5], ["face"], [0], [corners], [45.0]
    turned = brfkit.Detections(*map(np.array, columns))
    monkeypatch.setattr(brfkit.Detector, "detect", lambda *_, **__: turned)
    flat = np.ravel(corners).tolist()

    def output(name):
        return run("detect", files / "model.brf", files / "test" / "000.png", "--format", name)[1]

    (record,) = json.loads(output("jsonl"))["detections"]
    assert (record["angle"], record["corners"]) == (45, corners)
    (row,) = csv.DictReader(io.StringIO(output("csv")))
    assert [float(cell) for cell in list(row.values())[8:]] == [45, *flat]
    assert [float(cell) for cell in output("table").splitlines()[1].split()[6:15]] == [45, *flat]
    for (entry,) in json.loads(output("coco"))["annotations"], json.loads(output("coco-results")):
        assert (entry["angle"], entry["segmentation"]) == (45, [flat])


def test_a_cut_off_video_gives_its_frames_and_fails(run, files, tmp_path):
    clip = write_clip(tmp_path / "in" / "clip.mkv", numbered_frames(20), "mjpeg")
    clip.write_bytes(clip.read_bytes()[: clip.stat().st_size // 2])
    options = "--format", "jsonl", "--draw", tmp_path / "drawn"
    status, out, err = run("detect", files / "model.brf", clip, *options)
    drawn = cv2.VideoCapture(str(tmp_path / "drawn" / "clip.mp4"))
    assert status == 1 and "cut off" in err
    assert 5 < len(out.splitlines()) == drawn.get(cv2.CAP_PROP_FRAME_COUNT) < 15


def test_each_page_is_drawn(run, files, tmp_path):
    first, *others = map(Image.fromarray, numbered_frames(3))
    first.save(tmp_path / "scan.tif", save_all=True, append_images=others)
    assert run("detect", files / "model.brf", tmp_path, "--draw", tmp_path / "drawn")[0] == 0
    names = sorted(path.name for path in (tmp_path / "drawn").iterdir())
    assert names == [f"scan-frame-000{page}.png" for page in range(3)]


@pytest.mark.parametrize("name", ["yolo", "voc", "labelme", "coco"])
def test_saved_labels_read_back(run, files, detector, unseen_scenes, tmp_path, name):
    images = [example.image for example in unseen_scenes][:3]
    write_clip(write_images(images, tmp_path) / "clip.mkv", numbered_frames(2))
    command = "detect", files / "model.brf", tmp_path, "--save-labels", tmp_path
    for _ in range(2):
        status, _, err = run(*command, "--label-format", name)
        assert status == 0 and "clip.mkv gets no labels" in err
    for example, image in zip(brfkit.read_dataset(tmp_path), images, strict=True):
        expected = detector.detect(image).boxes.clip(0, image.shape[::-1] * 2)
        assert len(example.boxes) == len(expected)
        assert iou(expected, example.boxes).max(axis=1).min() > 0.9


def test_label_and_region(run, files, detector, unseen_scenes, tmp_path):
    relabelled(detector, "nut", "bolt").save(model := tmp_path / "m.brf")
    x1, y1, x2, y2 = (box := unseen_scenes.examples[0].boxes[:1])[0]
    options = "--label", "bolt", "--region", f"{x1 - 6},{y1 - 6},{x2 + 6},{y2 + 6}"
    line = run("detect", model, files / "test" / "000.png", "--format", "jsonl", *options)[1]
    (found,) = json.loads(line)["detections"]
    assert found["label"] == "bolt" and iou(np.array([found["box"]]), box) > 0.5


def test_wide_frames_are_mapped_by_the_models_range(run, files, detector, unseen_scenes, tmp_path):
    attrs.evolve(detector, tones=ToneRange(29000, 30020)).save(model := tmp_path / "m.brf")
    dull = unseen_scenes.examples[0].image // 2
    wide = dull.astype(np.uint16) * 4 + 29000
    write_clip(write_images([dull, wide], tmp_path / "in") / "a.mkv", [wide], "ffv1", "gray16le")
    lines = run("detect", model, tmp_path / "in", "--format", "jsonl")[1].splitlines()
    plain, picture, frame = (json.loads(line)["detections"] for line in lines)
    assert plain and plain == picture == frame


def test_a_picture_can_come_through_a_pipe(run, files, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    content = (files / "test" / "000.png").read_bytes()
    threading.Thread(target=pipe.write_bytes, args=[content], daemon=True).start()
    status, out, _ = run("detect", files / "model.brf", pipe, "--format", "jsonl")
    assert status == 0 and json.loads(out)["detections"]
