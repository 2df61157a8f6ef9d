import attrs
import numpy as np
import pytest

import brfkit
from benchmarks.labelling import simulate
from brfkit.labelling import models
from brfkit.labelling.accuracy import Tally, recent_accuracy
from brfkit.labelling.proposals import Proposals
from brfkit.labelling.shapes import Edit, ImageLabels, Shape
from brfkit.support.boxes import iou
from tests.helpers import write_coco
from tests.labelling.helpers import SCENES, adding, contents, opened

BOXES = np.array([[x, 0, x + 20, 20] for x in range(0, 200, 40)], float)


def proposing(confidences):
    count = len(confidences)
    return Proposals(BOXES[:count], np.array(["a"] * count), np.array(confidences))


def test_three_boxes_bring_proposals_that_are_not_saved(photos):
    session, first = opened(photos), SCENES.examples[0]
    session.edit(0, adding(*first.boxes[:2]))
    assert not session.has_news
    session.edit(0, adding(first.boxes[2]))
    assert session.has_news
    (photos / "005.png").write_bytes((photos / "005.png").read_bytes()[:900])
    before = contents(photos)
    session.learn(brfkit.Progress())
    while session.look_ahead():
        pass

    assert contents(photos) == before and not session.has_news
    proposed = session.guess(1).unanswered.likely().boxes
    assert (iou(SCENES.examples[1].boxes, proposed).max(axis=1) > 0.5).sum() >= 3
    assert iou(session.guess(0).unanswered.boxes, first.boxes[:3]).max(initial=0) < 0.5
    assert "005.png" in session.folder.faults[5]
    doubts = [session.guess(index).unanswered.doubt() for index in session.upcoming(9)]
    assert len(doubts) == 7 and doubts == sorted(doubts, reverse=True) and doubts[0] > doubts[-1]

    # The model learnt from the first image, which therefore says nothing of its accuracy.
    session.edit(0, Edit(finished=True))
    assert session.accuracy().images == 0
    session.edit(1, adding(*SCENES.examples[1].boxes, finished=True))
    images, objects, right, wrong = session.accuracy()
    assert (images, objects, right + wrong) == (1, 6, len(proposed))


def test_earlier_labels_give_an_estimate_and_are_then_all_learnt(tmp_path):
    session = opened(write_coco(SCENES, tmp_path))
    session.learn(brfkit.Progress())
    estimate = session.accuracy()
    assert estimate[:2] == (2, 12) and estimate.right >= 9 and session.has_news
    session.learn(brfkit.Progress())
    assert session.accuracy() == estimate and not session.has_news

    session.edit(0, Edit(remove=session.work[0].shapes, finished=False))
    session.propose(0)
    assert set(session.guess(0).unanswered.labels) == {"face"}
    session.rename("face", "smiley")
    session.propose(0)
    assert not len(session.guess(0).unanswered) and session.has_news
    assert brfkit.read_dataset(tmp_path).counts() == {"smiley": 42}


def test_accuracy_counts_likely_proposals_on_finished_images():
    shapes = (
        Shape("object", "a", BOXES[0] + 1),
        Shape("object", "b", BOXES[1]),
        Shape("ignored", "a", BOXES[2]),
        Shape("object", "a", BOXES[4]),
    )
    unseen = dict.fromkeys([0, 1], proposing([0.9, 0.8, 0.7, 0.6, 0.4]))
    labelled = {index: ImageLabels(shapes, finished=index != 1) for index in range(3)}
    assert recent_accuracy(unseen, labelled) == Tally(images=1, objects=3, right=1, wrong=2)


def test_boxed_rejected_and_ignored_places_are_not_proposed_again():
    kinds = "object", "rejected", "ignored"
    shapes = tuple(Shape(kind, "b", box + 2) for kind, box in zip(kinds, BOXES, strict=False))
    proposals = proposing([0.9] * 5)
    assert proposals.unanswered(ImageLabels(shapes)).boxes.tolist() == BOXES[3:].tolist()
    assert not len(proposals.unanswered(ImageLabels(finished=True)))


def test_a_part_of_an_object_is_not_proposed_unless_it_is_of_another_class():
    boxes = np.array([[0, 0, 40, 40], [2, 2, 14, 14], [20, 20, 32, 32]], float)
    found = brfkit.Detections(boxes, np.array([0.9, 0.8, 0.7]), np.array(["a", "a", "b"]))
    thresholds = {"a": 0.5, "b": 0.5}
    assert Proposals.of(found, thresholds, (50, 50)).labels.tolist() == ["a", "b"]
    parts = Proposals(boxes[1:], found.labels[1:], found.scores[1:])
    boxed = ImageLabels((Shape("object", "a", boxes[0]),))
    assert parts.unanswered(boxed).labels.tolist() == ["b"]


def test_networks_go_on_learning_until_the_classes_change(monkeypatch):
    def networks(examples, earlier):
        model = models.proposing_model(brfkit.Dataset.of(examples), earlier, 1, brfkit.Progress())
        return model, model.verification.networks

    # With no tuning, a network that is carried over stays the same object.
    monkeypatch.setattr(models, "_EFFORT", 0)
    first, before = networks(SCENES.examples[:2], None)
    assert networks(SCENES.examples[:3], first)[1] == before
    other = attrs.evolve(SCENES.examples[2], labels=["other"] * 6)
    assert networks([*SCENES.examples[:2], other], first)[0].labels == ("face", "other")


def test_a_flood_of_proposals_is_held_back_but_not_lost():
    proposals = proposing([1, 1, 1, 0.8, 0.3])
    held_back = proposals.with_few_likely(2)
    assert held_back.likely().boxes.tolist() == BOXES[:2].tolist() and len(held_back) == 5
    assert (np.diff(held_back.confidences) <= 0).all()
    assert proposals.with_few_likely(4).confidences.tolist() == proposals.confidences.tolist()


def test_each_class_is_judged_by_its_own_operating_point_and_an_object_proposed_once():
    boxes = np.array([[-5, 0, 20, 20], [0, 0, 21, 20], [40, 0, 60, 20]], float)
    found = brfkit.Detections(boxes, np.array([0.9, 0.4, 0.2]), np.array(["a", "b", "b"]))
    proposals = Proposals.of(found, {"a": 0.9, "b": 0.2}, (50, 50))
    assert proposals.boxes.tolist() == [[0, 0, 21, 20], [40, 0, 50, 20]]
    assert proposals.confidences == pytest.approx([0.625, 0.5])
    assert proposing([0.5, 0.6]).doubt() > proposing([0.95, 0.15]).doubt()


def test_a_simulated_user_gets_the_true_labels_with_fewer_actions(tmp_path):
    truth = brfkit.read_dataset(write_coco(SCENES, tmp_path / "truth"))
    (tmp_path / "work").mkdir()
    _, actions = simulate(truth, tmp_path / "work", budget=1000)
    assert actions["finish"] == len(truth) and actions.total() < truth.counts()["face"]
    for saved, true in zip(brfkit.read_dataset(tmp_path / "work"), truth, strict=True):
        assert not saved.partial and len(saved.boxes) == len(true.boxes)
        assert iou(true.boxes, saved.boxes).max(axis=1).min() >= 0.6
