"""Refining a model whose classes share a cascade and a verifier."""

import attrs
import numpy as np
import pytest

import brfkit
from brfkit.testing import generated_scenes
from tests.helpers import QUICK, without_boxes

SPEC = QUICK | {
    "verifier": {"name": "convnet", "examples": 12_000},
    "validation": {"share": 0.25, "keep_verifier": "always"},
}


@pytest.fixture(scope="module")
def verified(scenes):
    return brfkit.train(scenes, SPEC, threads=1)


@pytest.fixture(scope="module")
def collared():
    """Scenes whose faces have striped collars, and are not wanted."""
    images = []
    for example in generated_scenes(8, seed=4):
        images.append(image := example.image.copy())
        for x1, _, x2, y2 in example.boxes.astype(int):
            image[y2 + 2 : y2 + 10, x1:x2] = 255 * (np.arange(x2 - x1) // 4 % 2)
    return images


def looks_of(detector):
    return [(look.overlap, look.least_score, look.carry) for look in detector.verification.looks]


def test_the_verifier_unlearns_false_alarms_and_the_cascade_stays(verified, scenes, collared):
    data, longer = scenes + without_boxes(collared), ["verifier.examples=60000"]
    refined = brfkit.refine(verified, data, overrides=longer, threads=1)
    before, after = (
        sum(len(own.detect(image)) for image in collared) for own in (verified, refined)
    )
    figures = refined.record["refinements"][-1]["classes"]["face"]
    assert [figures[own]["false_positives"] for own in ("before", "after")] == [before, after]
    assert before >= 8
    assert after <= before / 2
    assert figures["after"]["recall"] >= figures["before"]["recall"] - 0.05
    assert (refined.views, looks_of(refined)) == (verified.views, looks_of(verified))


def test_new_objects_are_learnt_from_partly_labelled_images(verified, scenes):
    def negated(data):
        return brfkit.Dataset.of(attrs.evolve(own, image=255 - own.image) for own in data)

    new = brfkit.Dataset.of(
        brfkit.Example(own.image, own.size, own.boxes[:1], own.labels[:1], partial=True)
        for own in negated(generated_scenes(20, seed=9))
    )
    refined = brfkit.refine(verified, scenes + new, threads=1)
    unseen = negated(generated_scenes(10, seed=10))
    before, after = (brfkit.evaluate(own, unseen).overall.recall for own in (verified, refined))
    assert after > before + 0.2


def test_an_any_angle_model_is_refined_on_turned_copies(scenes, monkeypatch):
    monkeypatch.setattr("brfkit.training.any_angle._MOST_COPIES", 3)
    few = brfkit.Dataset.of(scenes.examples[:8])
    spec = brfkit.load_spec(SPEC, ["verifier.examples=4000"])
    old = brfkit.train(few, spec, any_angle=True, threads=1)
    refined = brfkit.refine(old, few + generated_scenes(2, seed=9), "appended-stage", threads=1)
    assert refined.verification.orientation == "heading"
    assert refined.verification.networks != old.verification.networks
    assert refined.record["refinements"][-1]["new_images"] == 2
