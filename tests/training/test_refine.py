"""What refining promises about the new images and the operating point."""

import json

import attrs
import numpy as np
import pytest

import brfkit
from brfkit.cli.model_summaries import show_refinement
from brfkit.learners.threshold_stump import ThresholdStump
from brfkit.plugin import Bootstrap, Cascade, PluginError, using_parts
from brfkit.testing import generated_scenes
from tests.helpers import QUICK, cutting_at, without_boxes


@pytest.fixture(scope="module")
def arrows():
    return [e.image for e in generated_scenes(12, seed=4, labels=["left", "right"], objects=4)]


@pytest.fixture(scope="module")
def eager(scenes):
    """A detector whose threshold lets many false positives through."""
    spec = brfkit.load_spec(QUICK, ["bootstrap.name=none", "booster.learners=40"])
    return cutting_at(0, brfkit.train(scenes, spec))


def test_a_boundary_shift_removes_most_mistakes_and_keeps_the_objects(
    eager, scenes, unseen_scenes, arrows
):
    mistakes = np.concatenate([eager.find(image).raw_scores for image in arrows])
    eager = cutting_at(np.sort(mistakes)[-12] - 0.5, eager)
    refined = brfkit.refine(eager, scenes + without_boxes(arrows), "boundary-shift")
    before, after = (sum(len(own.detect(image)) for image in arrows) for own in (eager, refined))
    assert before >= 10
    assert after <= before / 2
    recalls = [brfkit.evaluate(own, unseen_scenes).overall.recall for own in (eager, refined)]
    assert recalls[1] >= recalls[0]


@attrs.frozen
class Lenient(Bootstrap):
    name = "lenient"

    def improve(self, trainer, cascade):
        return cascade.prefix(3)


@attrs.frozen
class LenientWithFallback(Lenient):
    name = "lenient-with-fallback"
    fallback = "none"


@pytest.mark.parametrize("side", [40, 1000], ids=["tiles", "whole"])
def test_new_backgrounds_of_any_size_give_no_more_false_positives(eager, scenes, arrows, side):
    field = without_boxes([image[:side, :side] for image in arrows])
    with using_parts(Lenient):
        refined = brfkit.refine(eager, scenes + field, "lenient")
    figures = refined.record["refinements"][-1]["classes"]["face"]
    assert figures["after"]["false_positives"] <= figures["before"]["false_positives"]
    for moment, detector in ("before", eager), ("after", refined):
        found = sum(len(detector.detect(example.image)) for example in field)
        assert figures[moment]["false_positives"] == found
        assert figures[moment]["recall"] == brfkit.evaluate(detector, scenes).overall.recall


def test_images_without_a_mistake_leave_the_model_as_it_is(detector, scenes):
    blanks = without_boxes([np.full((120, 160), tone, np.uint8) for tone in (30, 200)])
    refined = brfkit.refine(detector, scenes + blanks)
    assert (refined.views, refined.calibrations) == (detector.views, detector.calibrations)
    assert refined.record["refinements"][-1]["results"] == {"face": "unchanged"}


def test_a_strategy_that_loses_objects_gives_way_to_its_own_fallback(eager, scenes, arrows, capsys):
    with using_parts(Lenient, LenientWithFallback):
        alone, backed = (
            brfkit.refine(eager, scenes + without_boxes(arrows), name)
            for name in ("lenient", "lenient-with-fallback")
        )
    assert alone.record["refinements"][-1]["results"] == {"face": "refined"}
    assert len(alone.views[0].cascade) == 3
    np.testing.assert_array_equal(backed.views[0].cascade.tables, eager.views[0].cascade.tables)
    show_refinement(backed.record["refinements"][-1])
    assert "so none was used for: face" in capsys.readouterr().out


def test_a_model_that_the_first_release_refined_is_described(detector, run, tmp_path):
    figures = {"false_positives": 1234, "recall": 1.0, "weak_learners": 40, "lookups": 3.5}
    entry = {"bootstrap": {"name": "none"}, "seed": 0, "images": 30, "new_images": 10}
    entry["classes"] = {"face": {"before": figures, "after": figures}}
    record = json.dumps(detector.record | {"refinements": [entry]})
    attrs.evolve(detector, record_json=record).save(tmp_path / "old.brf")
    status, out, _ = run("inspect", tmp_path / "old.brf")
    assert status == 0 and "1234" in out


def test_partly_labelled_images_do_not_count_their_other_objects_as_mistakes(detector, scenes):
    new = [
        brfkit.Example(e.image, e.size, e.boxes[:1], e.labels[:1], partial=True)
        for e in generated_scenes(3, seed=9)
    ]
    refined = brfkit.refine(detector, scenes + brfkit.Dataset.of(new), "boundary-shift")
    assert refined.record["refinements"][-1]["classes"]["face"]["after"]["false_positives"] == 0
    assert [len(refined.detect(example.image)) for example in new] == [2, 2, 2]


def test_a_spec_from_before_views_and_verifiers_can_be_refined(eager, scenes, arrows):
    record = eager.record
    del record["spec"]["verifier"], record["spec"]["window"]["views"]
    old = attrs.evolve(eager, record_json=json.dumps(record))
    refined = brfkit.refine(old, scenes + without_boxes(arrows), "boundary-shift")
    assert refined.verification is None
    assert refined.views != old.views


def test_without_new_images_the_threshold_stays(eager, scenes):
    with using_parts(Lenient):
        assert brfkit.refine(eager, scenes, "lenient").thresholds == eager.thresholds


@attrs.frozen
class TwoLeaves(ThresholdStump):
    name = "two-leaves"

    def leaves(self, tests):
        return np.arange(2)


@pytest.mark.parametrize("method", ["anchored", "table-2"])
def test_a_learner_that_does_not_suit_the_model_is_refused(eager, scenes, arrows, method):
    overrides = ["learner.name=two-leaves", f"bootstrap.refining={method}"]
    with using_parts(TwoLeaves), pytest.raises(PluginError, match="no leaves for a split of 5"):
        brfkit.refine(eager, scenes + without_boxes(arrows), "boundary-shift", overrides=overrides)


def test_the_worst_mistakes_are_found_however_few_images_hold_them(eager, scenes, arrows):
    seen = []

    @attrs.frozen
    class Spy(Bootstrap):
        name = "spy"

        def improve(self, trainer, cascade: Cascade):
            seen.append((trainer.cut, trainer.worst_mistakes(cascade).totals(cascade)))
            return cascade

    with using_parts(Spy):
        blanks = [np.full((200, 200), tone, np.uint8) for tone in range(40)]
        data = scenes + without_boxes([*blanks, arrows[0]])
        brfkit.refine(eager, data, "spy", overrides=["samples.negatives=10"])
    ((cut, totals),) = seen
    scanned = np.sort(eager.search(arrows[0])[0].raw_scores)
    assert cut == pytest.approx(0, abs=1e-6)
    np.testing.assert_array_equal(np.sort(totals), scanned[-10:])


def test_an_appended_stage_counts_for_half(eager, scenes, arrows):
    data, once = scenes + without_boxes(arrows), ["bootstrap.rounds=1", "samples.negatives=500"]
    halved, whole = (
        brfkit.refine(eager, data, "appended-stage", overrides=once + more).views[0].cascade
        for more in ([], ["bootstrap.weight=1"])
    )
    for half, full in zip(halved.stages()[-1], whole.stages()[-1], strict=True):
        np.testing.assert_allclose(half.table, full.table / 2, atol=0.5)
        assert half.floor <= full.floor / 2
