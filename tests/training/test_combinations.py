"""Every feature, learner, booster and bootstrap, with every other."""

import itertools

import attrs
import numpy as np
import pytest

import brfkit
from brfkit.exporters.onnx.exporter import OnnxRunner
from brfkit.plugin import same_detections
from brfkit.testing import generated_scenes
from tests.helpers import QUICK, assert_same_detections, cutting_at, without_boxes

KINDS = {
    "feature": ["hog", "haar"],
    "learner": ["random-fern", "threshold-stump"],
    "booster": ["real-adaboost", "discrete-cascade"],
    "bootstrap": ["full-retrain", "appended-stage", "boundary-shift"],
}
SMALL = {"real-adaboost": {"learners": 120}, "discrete-cascade": {"stage_negatives": 300}}


@pytest.fixture(scope="module")
def field():
    """Images without faces, but with things that the training images never showed."""
    arrows = generated_scenes(12, seed=4, labels=["left", "right"], objects=4)
    return without_boxes(example.image for example in arrows)


def spec_of(*names):
    spec = {
        kind: {"name": name, **SMALL.get(name, {})} for kind, name in zip(KINDS, names, strict=True)
    }
    return QUICK | spec


COMBINATIONS = list(itertools.product(*KINDS.values()))


@pytest.mark.parametrize("names", COMBINATIONS, ids="+".join)
def test_train_save_load_detect_refine_and_export(names, scenes, unseen_scenes, field, tmp_path):
    trained = brfkit.train(scenes, spec_of(*names))
    trained.save(tmp_path / "model.brf")
    detector, image = brfkit.load(tmp_path / "model.brf"), unseen_scenes.examples[0].image
    assert_same_detections(detector.detect(image, 0), trained.detect(image, 0))
    assert brfkit.evaluate(detector, unseen_scenes).overall.ap > 0.9

    refined = brfkit.refine(detector, scenes + field, names[-1])
    assert brfkit.evaluate(refined, unseen_scenes).overall.ap > 0.85

    verdict = brfkit.export(refined, tmp_path / "model.onnx")
    assert "Checked in onnxruntime" in verdict
    graph = OnnxRunner((tmp_path / "model.onnx").read_bytes(), refined.labels)
    assert same_detections(graph.detect(image), refined.detect(image))


@pytest.fixture(
    scope="module", params=list(itertools.product(KINDS["learner"], KINDS["booster"])), ids="+".join
)
def weak(request, scenes):
    """A detector that was stopped early, so that it has false positives to learn from."""
    limit = "learners=6" if request.param[1] == "real-adaboost" else "stages=2"
    spec = brfkit.load_spec(spec_of("hog", *request.param, "none"), [f"booster.{limit}"])
    return cutting_at(0, brfkit.train(scenes, spec))


@pytest.mark.parametrize(
    "choice", [*KINDS["bootstrap"], "boundary-shift bootstrap.refining=table-2"]
)
def test_each_strategy_does_its_own_work(weak, choice, scenes, field):
    strategy, *overrides = choice.split()
    # With a changed spec, no gentler strategy takes over.
    changes = [*overrides, "samples.negatives=500"]
    refined = brfkit.refine(weak, scenes + field, strategy, overrides=changes)
    old, new = weak.views[0].cascade, refined.views[0].cascade
    if strategy == "appended-stage":
        assert len(new.stages()) > len(old.stages())
        for name, array in attrs.asdict(old).items():
            np.testing.assert_array_equal(getattr(new, name)[: len(array)], array)
    elif strategy == "boundary-shift":
        for before, after in zip(old.stages(), new.stages(), strict=True):
            for was, now in zip(before, after[: len(before)], strict=True):
                np.testing.assert_array_equal(was.split.probes, now.split.probes)
        assert not np.array_equal(new.tables[: len(old.tables)], old.tables)
        assert overrides or len(new) == len(old)
    else:
        assert not np.array_equal(new.probes[: len(old.probes)], old.probes)
    record = refined.record["refinements"][-1]
    figures = record["classes"]["face"]
    assert record["new_images"] == len(field)
    assert figures["before"]["false_positives"] == sum(len(weak.detect(e.image)) for e in field)
    assert figures["after"]["false_positives"] == sum(len(refined.detect(e.image)) for e in field)
    assert figures["after"]["false_positives"] <= figures["before"]["false_positives"]
    assert "refinements" not in weak.record


@pytest.mark.parametrize("strategy", KINDS["bootstrap"])
def test_refining_says_what_data_it_lacks(detector, field, strategy):
    with pytest.raises(brfkit.DataError, match=f"{strategy} .* 0 of its 20 images of objects"):
        brfkit.refine(detector, field, strategy)


def test_a_stage_can_be_appended_from_other_objects(detector, field):
    others = generated_scenes(30, seed=6)
    assert brfkit.refine(detector, others + field, "appended-stage").record["refinements"]
    with pytest.raises(brfkit.DataError, match="needs the data that the model was trained on"):
        brfkit.refine(detector, others + field, "boundary-shift")


def test_viola_jones_counts_the_positives_that_its_gate_loses(scenes):
    faint = [attrs.evolve(e, image=e.image // 16 + 100) for e in scenes.examples[:5]]
    data = brfkit.Dataset.of([*faint, *scenes.examples[5:]])
    for preset, lost in ("viola-jones", 0.25), ("chin-suter", 0):
        spec = brfkit.load_spec(preset, ["samples.positives=400", "booster.stages=2"])
        summary = brfkit.train(data, spec).record["training"]["classes"]["face"]
        assert summary["share_gated"] == pytest.approx(lost)
