import csv
import io
import json
import subprocess
import sys
from fractions import Fraction

import attrs
import numpy as np
import pytest
import skimage.data
from PIL import Image

import brfkit
from brfkit.media.video import open_video, video_writer
from brfkit.support.boxes import iou
from brfkit.testing import generated_scenes
from tests.helpers import QUICK, QUICK_FLAGS, crops_of, relabelled, write_coco, write_images
from tests.readers import formats


@pytest.fixture(scope="module")
def files(tmp_path_factory, detector, scenes, unseen_scenes):
    folder = tmp_path_factory.mktemp("cli")
    write_coco(scenes, folder / "train")
    write_coco(unseen_scenes, folder / "test")
    write_images(crops_of(scenes), folder / "crops")
    write_images([e.image for e in generated_scenes(10, 8, objects=0)], folder / "empty")
    detector.save(folder / "model.brf")
    return folder


def test_train_inspect_evaluate_refine_export(run, files, tmp_path):
    model = tmp_path / "new" / "face.brf"
    status, out, _ = run("train", files / "train", "-o", model, "--seed", 3, *QUICK_FLAGS)
    assert status == 0
    assert all(word in out for word in ("Precision", "Recall", "mined", "Wrote"))
    described = json.loads(run("inspect", model, "--json")[1])
    assert (described["labels"], described["seed"], described["format_version"]) == (["face"], 3, 2)
    assert 'name = "random-fern"' in run("inspect", model)[1]
    figures = json.loads(run("evaluate", model, files, "--split", "test", "--json")[1])
    assert figures["ap"] == figures["classes"]["face"]["ap"] > 0.95
    assert f"{figures['coco_ap']:.3f}" in run("evaluate", model, files / "test")[1]

    before = model.read_bytes()
    refine = "refine", model, files / "train", "--negatives", files / "empty", "--strategy"
    status, out, _ = run(*refine, "boundary-shift", "-o", tmp_path / "better.brf")
    assert status == 0
    assert all(word in out for word in ("before", "after", "False positives", "10 new images"))
    assert "one of the inputs" in run(*refine, "boundary-shift", "-o", model)[2]
    assert model.read_bytes() == before
    assert "Checked in onnxruntime" in run("export", model, "-o", tmp_path / "face.onnx")[1]


def test_crops_and_negatives(run, files, tmp_path):
    data = "--crops", files / "crops", "--negatives", files / "empty"
    assert run("train", *data, "-o", tmp_path / "m.brf", *QUICK_FLAGS)[0] == 0
    assert json.loads(run("evaluate", tmp_path / "m.brf", files / "test", "--json")[1])["ap"] > 0.9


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
    with open_video(tmp_path / "drawn" / "clip.mp4") as video:
        assert (video.rate, [frame.shape for frame in video.frames]) == (10, [(120, 160, 3)] * 15)


def test_labels_stay_text(run, files, detector, tmp_path):
    relabelled(detector, "=1+[red]\x1b").save(model := tmp_path / "m.brf")
    out = run("detect", model, files / "test" / "000.png", "--format", "csv")[1]
    assert {row["label"] for row in csv.DictReader(io.StringIO(out))} == {"'=1+[red]\\x1b"}
    assert "=1+[red]\\x1b" in run("inspect", model)[1]


def test_inspect_data(run, files, tmp_path):
    described = json.loads(
        run("inspect", files / "train", "--json", "--sheet", tmp_path / "s.png")[1]
    )
    face = described["classes"]["face"]
    assert (described["images"], face["objects"], face["reachable"]) == (20, 40, 1)
    assert face["window"] == attrs.asdict(brfkit.load(files / "model.brf").views[0].frame.window)
    assert Image.open(tmp_path / "s.png").size == (12 * 96, 22 + 4 * 96)
    assert "20 images" in run("inspect", files / "train" / "annotations.json")[1]


def test_inspect_lists_every_damaged_image(run, files, scenes, tmp_path):
    folder = write_coco(scenes, tmp_path / "data")
    (tmp_path / "empty").mkdir()
    Image.fromarray(scenes.examples[0].image).save(tmp_path / "empty" / "cut.jpg")
    for file in folder / "003.png", tmp_path / "empty" / "cut.jpg":
        file.write_bytes(file.read_bytes()[:2000])
    assert "`brfkit inspect` finds all" in run("evaluate", files / "model.brf", folder)[2]
    options = "--negatives", tmp_path / "empty", "--sheet", tmp_path / "s.png", "--json"
    described = json.loads(run("inspect", folder, *options)[1])
    first, second = described["problems"]
    assert "003.png" in first and "cut.jpg" in second and described["images"] == 19


def test_inspect_tells_unknown_labels_from_a_model(run, detector, tmp_path):
    assert "headings" in run("inspect", formats.write(tmp_path / "labels.csv", "a,b\n1,2\n"))[2]
    detector.save(tmp_path / "model.dat")
    assert "Threshold" in run("inspect", tmp_path / "model.dat")[1]


@pytest.mark.parametrize("writer", formats.WRITERS)
def test_no_file_of_a_data_set_is_written_over(run, files, writer, tmp_path):
    formats.write_set(writer, tmp_path)
    for file in set(tmp_path.iterdir()) - {tmp_path / "classes.csv"}:
        for command in (
            ("evaluate", files / "model.brf", tmp_path, "--report"),
            ("inspect", tmp_path, "--sheet"),
        ):
            assert "one of the inputs" in run(*command, file)[2]


def test_drawing_spares_the_originals_of_links(run, files, scenes, tmp_path):
    originals = write_images([scenes.examples[0].image], tmp_path / "originals")
    before = (originals / "000.png").read_bytes()
    for name, target in ("picked", originals), ("picked again", tmp_path / "picked"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "000.png").symlink_to(target / "000.png")
        assert "inputs" in run("detect", files / "model.brf", tmp_path / name, "--draw", target)[2]
        assert (target / "000.png").read_bytes() == before


def test_drawing_into_the_input_folder_can_be_repeated(run, files, scenes, tmp_path):
    write_images([scenes.examples[0].image], tmp_path)
    command = "detect", files / "model.brf", tmp_path, "--draw", tmp_path / "drawn"
    assert run(*command)[:2] == run(*command)[:2]
    assert [path.name for path in (tmp_path / "drawn").glob("*.png")] == ["000.png"]


def test_a_label_names_a_nameless_models_class(run, scenes, tmp_path):
    hat = brfkit.Example(np.zeros((50, 50), np.uint8), (50, 50), [5, 5, 20, 20], "hat")
    data = write_coco(scenes + brfkit.Dataset.of([hat]), tmp_path / "data")
    detector = brfkit.train(brfkit.read_dataset(data, labels="face"), QUICK)
    relabelled(detector, "object").save(model := tmp_path / "m.brf")
    refine = "refine", model, data, "-o", tmp_path / "new.brf", "--strategy", "boundary-shift"
    for command in ("evaluate", model, data), refine:
        assert "with --label" in run(*command)[2]
        assert run(*command, "--label", "face")[0] == 0


def test_plugins(run):
    parts = {part["name"]: part for part in json.loads(run("plugins", "--json")[1])["parts"]}
    assert (parts["hog"]["kind"], parts["hog"]["provider"]) == ("feature", "brfkit")
    assert "bits = 5  (a whole number from 1 up to 8)" in run("plugins")[1]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train -o m.brf", "No data was given"),
        ("train nowhere -o m.brf", "nowhere does not exist"),
        ("train crops -o m.brf", "--crops"),
        ("train train -o m.brf --label fase", "Did you mean 'face'"),
        ("train train -o m.brf --set learner.bit=3", "learner.bit"),
        ("train train -o m.brf --seed -1", "seed"),
        ("train nowhere -o model.brf/m.brf", "Cannot write"),
        ("train train -o train", "train"),
        ("train nowhere -o m.xml", "`brfkit export`"),
        ("refine model.brf nowhere -o m.onnx --strategy none", "`brfkit export`"),
        ("train train -o train/annotations.json", "one of the inputs"),
        ("train train -o empty/000.png --negatives empty", "one of the inputs"),
        ("refine model.brf train -o train/000.png --strategy none", "one of the inputs"),
        ("inspect model.brf --sheet m.brf", "--sheet is for data"),
        ("inspect", "No data was given"),
        ("detect nothing.brf test", "nothing.brf: No such file"),
        ("detect test/000.png test", "not a brfkit model"),
        ("detect model.brf test --threshold 7", "threshold"),
        ("evaluate model.brf test --iou 0", "iou"),
        ("export model.brf -o m.onx", "Did you mean '.onnx'"),
        ("refine model.brf train -o m.brf --strategy shift", "boundary-shift"),
    ],
)
def test_mistakes_get_a_message(run, files, monkeypatch, command, message):
    monkeypatch.chdir(files)
    status, out, err = run(*command.split())
    assert (status, out) == (1, "")
    assert message in err
    assert not (files / "m.brf").exists()


def test_help_imports_no_numba():
    command = [sys.executable, "-X", "importtime", "-m", "brfkit", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "train" in result.stdout
    assert "cyclopts" in result.stderr
    assert "numba" not in result.stderr


def test_demo_finds_the_astronaut_and_nothing_else(run, tmp_path):
    assert run("demo", "--out", tmp_path)[0] == 0
    assert Image.open(tmp_path / "astronaut.png").size == (512, 512)
    found = brfkit.load(tmp_path / "face.brf").detect(skimage.data.astronaut())
    assert len(found) == 1
    assert iou(found.boxes, np.array([[170.0, 60, 280, 180]]))[0, 0] > 0.6
