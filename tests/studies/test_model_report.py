import attrs
import numpy as np
import pytest

import brfkit
from brfkit.runtime.runner import Runner
from brfkit.studies.measuring import Protocol
from brfkit.studies.mistakes import mistakes
from brfkit.studies.model_report import write_report
from tests.studies.helpers import Page


def test_the_report_shows_what_evaluate_gives(detector, unseen_scenes, tmp_path):
    first, *rest = unseen_scenes
    mislabelled = brfkit.Example(first.image, first.size, [[-5, 0, 5, 10]], ["face"])
    data = attrs.evolve(unseen_scenes, examples=[mislabelled, *rest])
    result = write_report(detector, data, tmp_path / "report.html", 0.6, title="<b>mine</b>")
    assert result.to_dict() == brfkit.evaluate(detector, data, 0.6).to_dict()
    page = Page(tmp_path / "report.html")
    assert f"{result.overall.ap:.3f}" in page.text and "<b>mine</b>" in page.text
    right, wrong = result.curves["face"].counts_at(detector.thresholds["face"])
    kinds = [source.partition(";")[0] for source in page.sources]
    pictures = wrong + result.overall.objects - right
    assert pictures >= 2
    assert kinds == ["data:image/svg+xml"] * 2 + ["data:image/jpeg"] * pictures


def test_images_without_objects_give_a_report(detector, scenes, tmp_path):
    data = brfkit.Dataset.from_arrays([scenes.examples[0].image], [[]])
    assert write_report(detector, data, tmp_path / "report.html").overall.ap is None
    assert "Worst false alarms" in Page(tmp_path / "report.html").text


def test_a_wrong_overlap_is_refused(detector, scenes, tmp_path):
    with pytest.raises(brfkit.SpecError, match="iou: expected a number"):
        write_report(detector, scenes, tmp_path / "report.html", 2)


def test_mistakes_come_worst_first():
    boxes = np.array([[20.0 * index, 0, 20 * index + 10, 10] for index in range(6)])
    data = brfkit.Dataset.from_arrays([np.zeros((20, 120), np.uint8)], [boxes[:3]], "car")
    scores = np.array([0.9, 0.8, 0.6, 0.3, 0.2])
    found = brfkit.Detections(boxes[[0, 3, 4, 1, 5]], scores, np.full(5, "object"))
    alarms, misses = mistakes([found], data, Protocol(), {"object": 0.5}, {"object": "car"})
    assert [(alarm.box[0], alarm.score) for alarm in alarms] == [(60, 0.8), (80, 0.6)]
    assert [(miss.box[0], miss.score) for miss in misses] == [(40, None), (20, 0.3)]


def test_a_report_scans_each_image_once_and_times_a_few(detector, scenes, tmp_path, monkeypatch):
    scans, steps, search = [], [], Runner.run
    monkeypatch.setattr(
        Runner,
        "run",
        lambda *given, **named: scans.append(1) or search(*given, **named),
    )
    progress = brfkit.Progress()
    progress.update = lambda _, done, total: steps.append((done, total))
    twice = brfkit.Dataset.of(scenes.examples * 2)
    write_report(detector, twice, tmp_path / "report.html", threads=2, progress=progress)
    assert 40 < len(scans) <= 51
    assert steps == [(done, 40) for done in range(41)]
