"""Training from one example, and from images in which only some objects are labelled."""

import attrs
import numpy as np
import pytest
from scipy import ndimage
from skimage import data as samples

import brfkit
from brfkit import Dataset, Example
from brfkit.support.boxes import best_similarity, centres, iou
from brfkit.support.progress import Progress
from brfkit.testing import generated_scenes
from brfkit.training.few_labels.completion import estimate_unlabelled
from docs.make_picture import FIVE_COINS
from tests.helpers import QUICK
from tests.training.icons import icon_crop, screens


class Notes(Progress):
    def __init__(self):
        self.heard = []

    def note(self, message):
        self.heard.append(message)


def keeping(example, count, partial=True):
    boxes, labels = example.boxes[:count], example.labels[:count]
    return Example(example.image, example.size, boxes, labels, partial=partial)


def validation(detector):
    return detector.record["training"]["classes"][detector.labels[0]]["validation"]


@pytest.fixture(scope="module")
def crowds():
    return generated_scenes(4, seed=3, size=(240, 320), objects=10)


@pytest.mark.parametrize(
    "examples",
    [
        [icon_crop()],
        [icon_crop(), *screens(3, seed=1, wanted=0)],
        [*screens(1, seed=1, wanted=1)],
        [keeping(*screens(1, seed=1), 1)],
    ],
    ids=["crop", "crop and negatives", "box", "box in a partial image"],
)
def test_one_example_is_enough_for_an_icon(examples):
    detector = brfkit.train(Dataset.of(examples))
    assert brfkit.evaluate(detector, screens(6, seed=2)).overall.f1 >= 0.95
    assert validation(detector)["recall"] is validation(detector)["precision"] is None


@pytest.mark.parametrize(("verifier", "held_out"), [("convnet", 0), ("none", 5)])
def test_five_coins_find_all_twenty_four(verifier, held_out):
    image = samples.coins()
    example = Example(image, image.shape, FIVE_COINS, ["coin"] * 5, partial=True)
    detector = brfkit.train(Dataset.of([example]), {"verifier": {"name": verifier}})
    assert bool(detector.verification) == (verifier != "none")
    # The coins lie in four rows of six, and are brighter than the cloth.
    boxes = detector.detect(image).boxes
    columns, rows = centres(boxes).astype(int).T
    assert np.bincount(rows // 77).tolist() == [6] * 4
    assert ndimage.uniform_filter(image, 25)[rows, columns].min() > 110
    assert (iou(boxes, boxes) > 0.1).sum() == 24
    figures = validation(detector)
    assert figures["objects"] == held_out
    assert figures["precision"] is figures["ap"] is figures["false_alarms_per_megapixel"] is None


def test_partial_images_do_as_well_as_whole_ones(crowds, unseen_scenes):
    notes = Notes()
    detector = brfkit.train(Dataset.of(keeping(e, 3) for e in crowds), QUICK, progress=notes)
    assert brfkit.evaluate(detector, unseen_scenes).overall.f1 > 0.9
    assert not notes.heard


def test_only_whole_images_give_a_precision(crowds, scenes, unseen_scenes):
    examples = [*scenes.examples[:6], keeping(crowds.examples[0], 0)]
    examples += [keeping(example, 1) for example in crowds.examples[1:]]
    detector = brfkit.train(Dataset.of(examples), QUICK)
    assert validation(detector)["objects"] == 15
    assert validation(detector)["precision"] > 0.9
    assert brfkit.evaluate(detector, unseen_scenes).overall.f1 > 0.9


def test_rejected_boxes_are_learnt_as_negatives():
    """One icon is labelled, so its twins are taken for objects until they are rejected."""
    (screen,) = screens(1, seed=1, wanted=8)
    image, marked = screen.image.copy(), screen.boxes[4:]
    for left, top, _, _ in marked.astype(int):
        image[top + 2 : top + 8, left + 2 : left + 8] = 0
    example = Example(image, screen.size, screen.boxes[:1], ["icon"], partial=True)

    def found(rejected):
        detector = brfkit.train(Dataset.of([attrs.evolve(example, rejected=rejected)]))
        return (best_similarity(screen.boxes, detector.detect(image).boxes, iou) > 0.5).tolist()

    assert found([]) == [True] * 8
    assert found(marked[:2]) == [True] * 4 + [False] * 4


def test_missing_labels_are_noticed_and_located(crowds):
    notes = Notes()
    brfkit.train(Dataset.of(keeping(e, 3, partial=False) for e in crowds), QUICK, progress=notes)
    (note,) = notes.heard
    assert "Labels seem to be missing" in note
    assert "--partial" in note
    box = np.array([note.split(" at ")[2].split(";")[0].split(",")], float)
    assert iou(box, np.vstack([example.boxes[3:] for example in crowds])).max() > 0.5


def test_a_poor_model_of_whole_labels_is_no_sign_of_missing_ones(crowds):
    notes, spec = Notes(), brfkit.load_spec(QUICK, ["booster.learners=1", "verifier.name=none"])
    detector = brfkit.train(crowds, spec, progress=notes)
    assert validation(detector)["ap"] < 0.9
    assert not notes.heard


@pytest.mark.parametrize("unlabelled", [0, 50, 400])
def test_spies_estimate_how_many_objects_are_unlabelled(unlabelled):
    rng = np.random.default_rng(0)
    candidates = np.append(rng.normal(0.7, 0.1, unlabelled), rng.normal(0.2, 0.1, 2000))
    estimate = estimate_unlabelled(candidates, rng.normal(0.7, 0.1, 200))
    assert estimate == pytest.approx(unlabelled, rel=0.3)
