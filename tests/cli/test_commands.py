import json
import subprocess
import sys

import attrs
import numpy as np
import pytest
import skimage.data
from PIL import Image

import brfkit
from brfkit.support.boxes import iou
from tests.helpers import QUICK, QUICK_FLAGS, relabelled, write_coco
from tests.readers import formats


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


def test_several_data_sets_join(run, files, scenes, tmp_path, monkeypatch):
    given = []

    def stop(*arguments, **options):
        given.append(arguments)
        raise brfkit.DataError("enough")

    monkeypatch.setattr("brfkit.train", stop)
    monkeypatch.setattr("brfkit.refine", stop)
    hat = brfkit.Example(np.zeros((50, 50), np.uint8), (50, 50), [5, 5, 20, 20], "hat")
    new, output = write_coco(brfkit.Dataset.of([hat]), tmp_path / "new"), tmp_path / "m.brf"
    run("train", files, new, "--split", "train", "--label", "hat", "--partial", "-o", output)
    run("refine", files / "model.brf", files / "train", files / "test", "-o", output)
    (data, *_), (_, more, strategy, *_) = given
    assert (len(data), data.labels, data.examples[-1].partial) == (21, ("hat",), True)
    assert (len(more), strategy) == (35, "full-retrain")


def test_crops_and_negatives(run, files, tmp_path):
    data = "--crops", files / "crops", "--negatives", files / "empty"
    assert run("train", *data, "-o", tmp_path / "m.brf", *QUICK_FLAGS)[0] == 0
    assert json.loads(run("evaluate", tmp_path / "m.brf", files / "test", "--json")[1])["ap"] > 0.9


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
        ("detect model.brf test --label fase", "Did you mean 'face'"),
        ("detect model.brf test --region 1,2,3", "X1,Y1,X2,Y2"),
        ("detect model.brf test -o a.cvs", "Did you mean '.csv'"),
        ("train train test --split val -o m.brf", "no split 'val'"),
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
