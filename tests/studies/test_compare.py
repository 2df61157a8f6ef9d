import json
import os
import shutil
from xml.etree import ElementTree

import attrs
import pytest
from PIL import Image

import brfkit
from brfkit.bootstrap.none import NoBootstrap
from brfkit.cli.studies import compare as compare_command
from brfkit.evaluation.matching import uiuc_similarity
from brfkit.parts.registry import using_parts
from brfkit.runtime.runner import Runner
from brfkit.studies import keys
from brfkit.studies.comparison import compare
from brfkit.studies.runs import plan
from brfkit.studies.study import load_study
from brfkit.testing import generated_scenes
from tests.helpers import relabelled, write_coco
from tests.studies.helpers import Page, read_csv, untimed_runs


@attrs.frozen
class Broken(NoBootstrap):
    name = "broken"

    def train(self, trainer):
        raise ZeroDivisionError("a plugin's bug")


def key_of(study):
    return [keys.Keys().of(run) for run in plan(load_study(study))]


def test_figures_are_those_of_train_and_measure(study, folder):
    uiuc = {"name": "uiuc", "path": folder / "test", "rule": "uiuc", "min_size": 30, "max_size": 34}
    study["data"][0]["tests"].append(uiuc)
    compare(study | {"seeds": [3, 4]}, folder / "out")

    model = brfkit.train(folder / "train", brfkit.load_spec(study["spec"], study["set"]), seed=4)
    model.save(folder / "model.brf")
    test = brfkit.read_dataset(folder / "test")
    found = [model.detect(example.image, 0, 30, 34) for example in test]
    hits = [model.find(example.image) for example in test]
    first, second, _, by_uiuc = read_csv(folder / "out/runs.csv")
    assert float(second["coco_ap"]) == brfkit.evaluate(model, test).overall.coco_ap
    expected = brfkit.measure(found, test, model.thresholds, 0.5, uiuc_similarity)
    assert float(by_uiuc["ap"]) == expected.overall.ap
    assert int(second["model_bytes"]) == (folder / "model.brf").stat().st_size
    lookups, windows = sum(h.lookups for h in hits), sum(h.windows for h in hits)
    assert float(second["lookups_per_window"]) == lookups / windows

    summary = read_csv(folder / "out/summary.csv")[0]
    one, other = float(first["coco_ap"]), float(second["coco_ap"])
    assert float(summary["coco_ap"]) == pytest.approx((one + other) / 2)
    assert float(summary["coco_ap_sd"]) == pytest.approx(abs(one - other) / 2**0.5)


def test_a_baseline_runs_once_and_answers_for_every_class(study, folder, detector):
    data = generated_scenes(8, seed=5, labels=("face", "left"))
    detector.save(folder / "faces.brf")
    only_baseline = {
        "seeds": [0, 1],
        "variants": [],
        "baselines": [{"path": folder / "faces.brf"}],
        "data": [{"name": "two", "tests": [{"path": write_coco(data, folder / "two")}]}],
    }
    compare(only_baseline, folder / "out")
    (run,) = untimed_runs(folder / "out")
    assert (run["variant"], run["seed"], run["classes"]["left"]["ap"]) == ("faces.brf", None, 0)
    assert run["ap"] == brfkit.evaluate(detector, data).overall.ap / 2


def test_each_test_image_is_scanned_once(study, folder, detector, monkeypatch):
    scans, scan = [], Runner.run
    monkeypatch.setattr(Runner, "run", lambda *given: scans.append(1) or scan(*given))
    detector.save(folder / "faces.brf")
    compare(study | {"variants": [], "baselines": [{"path": folder / "faces.brf"}]}, folder / "out")
    assert len(scans) == 1 + 6  # The first sets the detector up.
    assert float(read_csv(folder / "out/runs.csv")[0]["scan_ms"]) > 0


def test_an_interrupted_study_carries_on(study, folder):
    class Interrupt(brfkit.Progress):
        def update(self, activity, done, total):
            if (activity, done) == ("Running", 2):
                raise KeyboardInterrupt

    study |= {"seeds": [0, 1, 2]}
    with pytest.raises(KeyboardInterrupt):
        compare(study, folder / "out", progress=Interrupt())
    assert compare(study, folder / "out").reused == 2
    before = untimed_runs(folder / "out")
    damaged = next((folder / "out/runs").glob("[!.]*.json"))
    damaged.write_text(damaged.read_text().replace('"objects": ', '"objects": 1'))
    assert compare(study, folder / "out").reused == 2
    assert untimed_runs(folder / "out") == before


def test_every_input_changes_the_key(study, folder, detector, monkeypatch):
    seen = []

    def assert_new_key(study):
        seen.append(key_of(study)[-1])
        assert len(set(seen)) == len(seen)

    assert_new_key(study)
    assert_new_key(study | {"seeds": [1]})
    assert_new_key(study | {"sizes": [5]})
    assert_new_key(study | {"grid": {"learner.bits": [2]}})
    for part in "train", "test":
        image = Image.open(folder / part / "003.png")
        image.putpixel((159, 119), 255 - image.getpixel((159, 119)))
        image.save(folder / part / "003.png")
        assert_new_key(study)
        labels = json.loads((folder / part / "annotations.json").read_text())
        labels["annotations"][-1]["bbox"][2] -= 1
        (folder / part / "annotations.json").write_text(json.dumps(labels))
        assert_new_key(study)
    study["data"][0]["tests"][0]["min_size"] = 30
    assert_new_key(study)
    for model in detector, attrs.evolve(detector, record_json="{}"):
        model.save(folder / "model.brf")
        assert_new_key(study | {"baselines": [{"path": folder / "model.brf"}]})
    monkeypatch.setattr(keys, "__version__", "99")
    assert_new_key(study)
    with using_parts(Broken):
        study |= {"grid": {"bootstrap.name": ["broken"]}}
        assert_new_key(study)
        entries = keys.installed().entries
        monkeypatch.setattr(
            keys.installed(), "entries", [*entries[:-1], attrs.evolve(entries[-1], version="2")]
        )
        assert_new_key(study)
        monkeypatch.undo()


def test_names_and_places_do_not_change_the_key(study, folder):
    before = key_of(study)
    study["data"][0]["train"]["path"] = shutil.move(folder / "train", folder / "moved")
    assert key_of(study | {"variants": [{"name": "renamed"}]}) == before


def test_data_that_changes_under_a_study_gives_no_result(study, folder):
    class Edit(brfkit.Progress):
        def update(self, activity, done, total):
            if (activity, done) == ("Running", 0):
                shutil.copy(folder / "test/000.png", folder / "test/001.png")

    (cause,) = compare(study, folder / "out", progress=Edit()).failures.values()
    assert "not those that the study began with" in cause
    assert not list((folder / "out/runs").glob("[!.]*.json"))


def test_one_failing_variant_leaves_the_rest_to_finish(folder, capsys):
    (folder / "study.toml").write_text(
        "set = { booster.learners = 8, samples.positives = 100, samples.negatives = 100 }\n"
        'grid = { bootstrap.name = ["broken", "none"] }\n'
        'data = [{ name = "scenes", train.path = "train", tests = [{ path = "test" }] }]'
    )
    with using_parts(Broken):
        assert compare_command(folder / "study.toml", out=folder / "out") == 1
    printed = capsys.readouterr()
    assert "broken on scenes (10 images, seed 0) failed: ZeroDivisionError" in printed.err
    assert "2 runs: 0 reused, 1 failed." in printed.out
    assert [run["variant"] for run in untimed_runs(folder / "out")] == ["none"]
    assert "a plugin's bug" in Page(folder / "out/report.html").text


def test_only_a_studys_own_files_are_replaced(study, folder):
    out = folder / "out"
    compare(study | {"sizes": [5, "all"]}, out)
    assert (out / "plots/1-size.svg").exists()
    (out / "plots/mine.svg").write_text("mine")
    compare(study, out)
    assert not (out / "plots/1-size.svg").exists()
    assert (out / "plots/mine.svg").read_text() == "mine"
    (out / "summary.csv").write_text("mine")
    with pytest.raises(brfkit.BrfkitError, match=r"summary\.csv was not written by a study"):
        compare(study, out)
    assert (out / "summary.csv").read_text() == "mine"


@pytest.mark.parametrize("name", ["=1+1 <script>x</script> $\\nope{$ 猫", "_hidden"])
def test_names_stay_text(study, folder, name):
    study["data"][0]["name"] = name
    compare(study | {"title": f"{name}\x00\udc80", "variants": [{"name": name}]}, folder / "out")
    page = Page(folder / "out/report.html")
    assert name in page.text and "script" not in page.tags
    assert [source[:19] for source in page.sources] == ["data:image/svg+xml;"] * 3
    assert name in "".join(
        ElementTree.parse(folder / "out/plots/1-miss-rate.svg").getroot().itertext()
    )
    for table in "runs.csv", "summary.csv":
        (row,) = read_csv(folder / "out" / table)
        assert row["variant"] == row["data"] == ("'" + name if name[0] == "=" else name)


def test_an_image_is_hashed_again_only_when_it_changes(study, folder, monkeypatch):
    images, read, read_bytes = sorted(folder.glob("*/*.png")), [], keys.read_bytes
    for image in images:
        os.utime(image, (0, 0))
    monkeypatch.setattr(keys, "read_bytes", lambda path: read.append(path) or read_bytes(path))
    assert not compare(study | {"seeds": [0, 1]}, folder / "out").failures
    assert sorted(read) == images
    before = key_of(study)
    shutil.copy2(images[0], images[1])
    assert key_of(study) != before


def test_a_baseline_for_other_classes_scores_nothing(study, folder, detector):
    cats = relabelled(detector, "cat")
    cats.save(folder / "cats.brf")
    study |= {"variants": [], "baselines": [{"path": folder / "cats.brf"}]}
    assert not compare(study, folder / "out").failures
    assert [run["ap"] for run in untimed_runs(folder / "out")] == [0]
