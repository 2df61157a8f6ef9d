"""Each recipe's commands, run as they are printed, do what the recipe promises."""

import csv
import json
import re
import shutil
import signal
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
import skimage.data
from PIL import Image

import brfkit
from brfkit.datasets.writing import save_labels
from brfkit.testing import generated_scenes
from docs.belt import belt_scenes
from docs.make_picture import FIVE_COINS
from tests.helpers import cutting_at, start, write_coco, write_images
from tests.labelling.helpers import ask
from tests.manual import ROOT, follow, write_belt_clip

RECIPES = (ROOT / "docs" / "recipes.md").read_text("utf-8").split("\n## ")[1:]


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def parts(scenes, unseen_scenes, detector):
    write_coco(scenes, Path("photos"))
    write_coco(unseen_scenes, Path("test-photos"))
    detector.save("parts.brf")


def recipe(start):
    (text,) = (own for own in RECIPES if own.startswith(start))
    return text


def test_every_recipe_is_run():
    tested = re.findall(r'recipe\("(\w+)"\)', Path(__file__).read_text("utf-8"))
    assert tested == [own.split()[0] for own in RECIPES]


def test_counting(run):
    def run_or_label(*arguments):
        if arguments[0] != "label":
            return run(*arguments)
        shapes = [{"kind": "object", "label": "coin", "box": box} for box in FIVE_COINS]
        with start("-m", "brfkit", *arguments, "--no-browser") as server:
            try:
                address = server.stdout.readline().decode().strip()
                status, answer, _ = ask(address, "api/images/0", {"add": shapes})
            finally:
                server.send_signal(signal.SIGINT)
        return int(status != 200), "", answer

    coins = skimage.data.coins()
    write_images([coins], Path("trays"))
    write_images([coins[:, ::-1], coins[:155]], Path("more-trays"))
    follow(recipe("Count"), run_or_label)
    rows = csv.DictReader(Path("counts.csv").read_text().splitlines())
    assert [int(row["coin"]) for row in rows] == pytest.approx([24, 12], abs=1)


def test_angles_on_a_belt(run):
    def run_briefly(*arguments):
        return run(*arguments, "--set", "verifier.examples=30000")

    scenes, unseen = belt_scenes(30, seed=1), belt_scenes(3, seed=2)
    files = sorted(write_images([own.image for own in scenes], Path("belt")).iterdir())
    saved = (
        brfkit.Example(file, own.size, own.boxes, own.labels, outlines=own.outlines)
        for file, own in zip(files, scenes, strict=True)
    )
    save_labels(saved, scenes.labels, "belt", "labelme")
    write_belt_clip(unseen)
    lines = re.findall(
        r"frame (\d): bolt at (\S+), (\S+), angle (\S+)", follow(recipe("Find"), run_briefly)
    )
    found, errors = np.array(lines, float), []
    for index, scene in enumerate(unseen):
        poses = found[found[:, 0] == index, 1:]
        for x, y, _, _, angle in scene.rectangles_of("bolt"):
            near = poses[np.hypot(poses[:, 0] - x, poses[:, 1] - y) < 8, 2]
            errors += abs((near[:1] - angle + 90) % 180 - 90).tolist()
    assert len(errors) >= 0.9 * max(len(found), unseen.counts()["bolt"])
    assert np.median(errors) < 5


def test_a_camera_a_pi_and_a_page(run, parts, unseen_scenes, monkeypatch):
    clip, real_open = write_belt_clip(unseen_scenes), av.open
    monkeypatch.setattr(av, "open", lambda *_, **__: real_open(clip))
    frames = re.findall(r"^\{.*", follow(recipe("Run"), run), re.M)
    last = json.loads(frames[-1])
    assert (last["image"], len(last["detections"])) == ("camera 0", 2)
    aarch64 = (183).to_bytes(2, "little")
    assert Path("model.so").read_bytes()[18:20] == aarch64
    assert all(Path(f"model.{suffix}").exists() for suffix in ("h", "wasm", "mjs"))


def test_replacing_a_cascade(run, scenes, unseen_scenes):
    shutil.copy(cv2.data.haarcascades + "haarcascade_frontalface_alt2.xml", "cascade.xml")
    Image.fromarray(skimage.data.astronaut()[:256]).save("photo.png")
    write_coco(unseen_scenes, Path("test-photos"))
    write_images([own.image for own in scenes], Path("samples"))
    write_images([own.image for own in generated_scenes(4, 8, objects=0)], Path("samples/bg"))
    Path("samples/bg.txt").write_text("".join(f"bg/{index:03}.png\n" for index in range(4)))
    with Path("samples/info.dat").open("w") as listing:
        for index, scene in enumerate(scenes):
            boxes = np.hstack([scene.boxes[:, :2], scene.boxes[:, 2:] - scene.boxes[:, :2]])
            print(f"{index:03}.png", len(boxes), *boxes.astype(int).flat, file=listing)
    assert "OpenCV's boxes: 1" in follow(recipe("Replace"), run)
    assert brfkit.evaluate(brfkit.load("new.brf"), unseen_scenes).overall.ap > 0.9


def test_getting_rid_of_a_false_alarm(run, parts, unseen_scenes):
    arrows = [own.image for own in generated_scenes(12, 4, ["left", "right"], objects=4)]
    write_images(arrows, Path("mistakes"))
    hasty = brfkit.load_spec("default", ["bootstrap.name=none", "booster.learners=40"])
    trained = brfkit.train(brfkit.read_dataset("photos"), hasty)
    mistakes = np.concatenate([trained.find(image).raw_scores for image in arrows])
    cutting_at(np.sort(mistakes)[-12] - 0.5, trained).save("parts.brf")
    follow(recipe("Get"), run)
    better = brfkit.load("better.brf")
    assert sum(len(better.detect(image)) for image in arrows) <= 4
    assert brfkit.evaluate(better, unseen_scenes).overall.recall > 0.9


def test_looking_at_the_mistakes(run, parts):
    assert "Best F1" in follow(recipe("When"), run)
    assert Path("boxes.png").exists() and "Worst misses" in Path("report.html").read_text("utf-8")
