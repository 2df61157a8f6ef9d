import attrs
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import brfkit
from brfkit.evaluation.curve import Curve
from brfkit.evaluation.matching import FALSE_ALARM, uiuc_similarity
from brfkit.support.boxes import iou, similar_pairs
from tests.helpers import as_coco, relabelled, write_coco


def random_boxes(rng, count, extent=150):
    corners = rng.uniform(0, extent, (count, 2))
    return np.hstack([corners, corners + rng.uniform(10, 60, (count, 2))])


@given(st.integers(0, 2**32).map(np.random.default_rng))
@settings(max_examples=25)
def test_coco_figures_equal_pycocotools(rng):
    examples, found = [], []
    for index in range(5):
        count = rng.integers(2 * (index == 0), 8)
        boxes, labels = random_boxes(rng, count), rng.choice(["a", "b"], count)
        ignored = (rng.random(count) < 0.2) & (np.arange(count) > 0)
        examples.append(brfkit.Example("", (220, 220), boxes, labels, ignored))
        strays = rng.choice([3, 260])
        guesses = np.vstack(
            [boxes.repeat(2, 0) + rng.normal(0, 2, (2 * count, 4)), random_boxes(rng, strays)]
        )
        names = np.concatenate([labels.repeat(2), rng.choice(["a", "b"], strays)])
        detections = brfkit.Detections(guesses, rng.random(len(guesses)).round(2), names)
        found.append(detections.select(np.argsort(-detections.scores, kind="stable")))
    data = brfkit.Dataset(examples, ["a", "b"])

    truth = COCO()
    truth.dataset = as_coco(data)
    truth.createIndex()
    results = [
        {"image_id": index, "category_id": 1 + "ab".index(label), "score": score}
        | {"bbox": [x1, y1, x2 - x1, y2 - y1]}
        for index, detections in enumerate(found)
        for (x1, y1, x2, y2), score, label in detections
    ]
    oracle = COCOeval(truth, truth.loadRes(results), "bbox")
    oracle.evaluate(), oracle.accumulate(), oracle.summarize()
    overall = brfkit.measure(found, data, {"a": 0.5, "b": 0.5}).overall
    assert (overall.coco_ap, overall.coco_ap50) == pytest.approx(oracle.stats[:2], abs=1e-12)


def test_a_case_worked_by_hand():
    def at(*lefts):
        return np.array([[left, 0, left + 10, 10] for left in lefts], float)

    example = brfkit.Example("", (10, 200), at(0, 20, 40, 60, 80), ["x"] * 5, [0, 0, 0, 0, 1])
    data = brfkit.Dataset.of([example, brfkit.Example("", (10, 200))])
    # Right, ignored, a second hit on the first object, right, wrong, right.
    found = brfkit.Detections(at(0, 80, 1, 20, 150, 40), np.arange(6, 0, -1) / 10, np.full(6, "x"))
    result = brfkit.measure([found, found.select([])], data, {"x": 0.3}).overall
    assert result.objects == 4
    assert result.ap == pytest.approx((1 + 2 / 3 + 3 / 5) / 4)
    assert result.equal_error_recall == 0.5
    assert (result.precision, result.recall) == pytest.approx((2 / 3, 0.5))
    assert result.false_positives_per_image == 0.5
    assert result.best_f1 == pytest.approx(2 * 3 / (5 + 4))


def test_strips_find_every_pair():
    rng = np.random.default_rng(0)
    first, second = random_boxes(rng, 1500, 900), random_boxes(rng, 700, 900)
    pairs = set(zip(*similar_pairs(first, second, iou, 0.2)[:2], strict=True))
    assert pairs == set(zip(*np.nonzero(iou(first, second) >= 0.2), strict=True))


def test_uiuc_rule_is_an_ellipsoid():
    car = np.array([[0.0, 0, 100, 40]])
    moves = np.array([[25, 0, 25, 0], [0, 10, 0, 10], [-12.5, 0, 12.5, 0]])
    assert uiuc_similarity(car + moves, car).ravel() == pytest.approx(0.5)


def test_labels_must_be_the_models(detector, unseen_scenes):
    def renamed(label):
        examples = [attrs.evolve(e, labels=[label] * len(e.labels)) for e in unseen_scenes]
        return brfkit.Dataset.of(examples)

    expected = brfkit.evaluate(detector, unseen_scenes).overall
    assert brfkit.evaluate(detector, renamed("Face")).overall == expected
    with pytest.raises(brfkit.DataError, match="finds face, but the data labels car"):
        brfkit.evaluate(detector, renamed("car"))


@pytest.mark.parametrize("outcomes", [[0, FALSE_ALARM], [FALSE_ALARM, 0]])
def test_best_f1_does_not_cut_between_equal_scores(outcomes):
    assert Curve.of(np.array([0.5, 0.5]), np.array(outcomes), 1).best_f1() == pytest.approx(2 / 3)


def test_the_overall_row_averages_the_classes_that_have_objects():
    boxes = np.array([[0.0, 0, 9, 9], [50, 50, 60, 60]])
    data = brfkit.Dataset.of([brfkit.Example("", (99, 99), boxes, ["found", "missed"])])
    found = brfkit.Detections(boxes, np.array([0.9, 0.9]), np.array(["found", "absent"]))
    for labels, mean in ("found absent", 1), ("found missed absent", 0.5):
        overall = brfkit.measure([found], data, dict.fromkeys(labels.split(), 0.5)).overall
        assert (overall.precision, overall.recall, overall.f1) == (mean, mean, mean)
        assert overall.false_positives_per_image == 1


def test_only_the_chosen_labels_are_measured(detector, unseen_scenes, tmp_path):
    both = relabelled(detector, "face", "hat")
    assert list(brfkit.evaluate(both, write_coco(unseen_scenes, tmp_path)).classes) == [
        "face",
        "hat",
    ]
    assert list(brfkit.evaluate(both, unseen_scenes.select("face")).classes) == ["face"]


def test_a_partly_labelled_image_shows_only_the_false_alarms_that_were_rejected():
    _, rejected, labelled = boxes = np.array([[x, 0.0, x + 9, 9] for x in (0, 20, 40)])
    found = brfkit.Detections(boxes, np.array([0.9, 0.8, 0.7]), np.full(3, "x"))
    for partial, wrong in (True, 1), (False, 2):
        example = brfkit.Example("", (9, 99), labelled, "x", partial=partial, rejected=rejected)
        overall = brfkit.measure([found], brfkit.Dataset.of([example]), {"x": 0.5}).overall
        assert (overall.false_positives_per_image, overall.ap) == (wrong, 1 / (1 + wrong))


def test_evaluating_on_partial_labels_says_so(detector, unseen_scenes):
    halved = [
        brfkit.Example(e.image, e.size, e.boxes[:1], "face", partial=True) for e in unseen_scenes
    ]
    notes, progress = [], brfkit.Progress()
    progress.note = notes.append
    assert brfkit.evaluate(detector, brfkit.Dataset.of(halved), progress=progress).overall.ap > 0.9
    assert "15 of the 15 images are only partly labelled" in notes[0]


def test_labels_that_differ_in_case_do_not_share_objects(detector, unseen_scenes):
    classes = brfkit.evaluate(relabelled(detector, "Face", "face"), unseen_scenes).classes
    assert [own.objects for own in classes.values()] == [0, unseen_scenes.counts()["face"]]
