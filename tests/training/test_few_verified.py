"""A verifier that learns from a few boxes in partly labelled images."""

import attrs
import numpy as np
import pytest

import brfkit
from brfkit import Dataset, Example
from brfkit.support.boxes import best_similarity, iou
from brfkit.testing import generated_scenes
from brfkit.training.few_labels.choice import suits_a_verifier
from brfkit.training.few_labels.unlabelled import WaryProposer
from brfkit.training.few_labels.verified import with_verifier
from brfkit.training.run import Run
from brfkit.training.sampling.image_store import ImageStore
from tests.training.icons import icon_crop, screens
from tests.training.test_few_labels import keeping

CROWDS = generated_scenes(3, seed=3, size=(240, 320), objects=10).examples


def run_on(examples):
    store = ImageStore(Dataset.of(examples), 3, 1.0)
    return Run.start(brfkit.load_spec(), store, 0, 1, brfkit.Progress())


@pytest.fixture(scope="module")
def detector():
    return with_verifier(run_on(keeping(each, 3) for each in CROWDS), 0.08)


def offered(detector, examples):
    """The candidates in the first image that the networks would go on to learn from."""
    run = run_on(examples)
    images, networks = np.arange(len(examples)), detector.verification.networks
    parts = run.store, detector.labels, detector.views, detector.scan, "none", images, run.workers
    found = WaryProposer(*parts, scenes=run.scenes(detector.labels)).candidates(networks, images)
    return found.boxes[found.images == 0]


def test_nine_boxes_find_the_objects_of_new_images(detector, unseen_scenes):
    assert brfkit.evaluate(detector, unseen_scenes).overall.f1 > 0.9


def test_unlabelled_objects_are_not_offered_as_negatives(detector):
    unlabelled = CROWDS[0].boxes[3:]
    taken_for_whole = offered(detector, [keeping(each, 3, partial=False) for each in CROWDS])
    assert best_similarity(unlabelled, taken_for_whole, iou).min() > 0.5
    partial = offered(detector, [keeping(each, 3) for each in CROWDS])
    assert best_similarity(unlabelled, partial, iou).max() < 0.5
    assert best_similarity(CROWDS[0].boxes[:3], partial, iou).min() > 0.5


def test_beside_whole_images_a_partial_one_offers_only_what_a_person_judged(detector):
    rejected = CROWDS[0].boxes[9:]
    example = Example(CROWDS[0].image, CROWDS[0].size, partial=True, rejected=rejected)
    boxes = offered(detector, [example, *CROWDS[1:]])
    assert rejected[0].tolist() in boxes.tolist()
    assert iou(boxes, rejected).min() > 0.5


def test_partial_labels_give_a_heading_at_any_angle():
    data, spec = Dataset.of([keeping(CROWDS[0], 3)]), {"verifier": {"examples": 2000}}
    assert brfkit.train(data, spec, any_angle=True).verification.orientation == "heading"


def test_copies_crops_and_two_objects_are_left_to_cascades():
    varied = [keeping(each, 3) for each in CROWDS]
    assert suits_a_verifier(run_on(varied))
    assert not suits_a_verifier(run_on(keeping(each, 3) for each in screens(3, seed=1)))
    assert not suits_a_verifier(run_on([*varied, attrs.evolve(icon_crop(), labels=["face"])]))
    assert not suits_a_verifier(run_on([keeping(CROWDS[0], 2)]))
