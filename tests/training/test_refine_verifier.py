"""Refining a model whose classes share a cascade and a verifier."""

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
def arrows():
    return [e.image for e in generated_scenes(8, seed=4, labels=["left", "right"], objects=4)]


@pytest.mark.parametrize("strategy", ["full-retrain", "appended-stage"])
def test_a_verifier_is_refitted(verified, scenes, arrows, unseen_scenes, strategy):
    data = scenes + without_boxes(arrows) + generated_scenes(3, seed=9)
    refined = brfkit.refine(verified, data, strategy, threads=1)
    assert refined.verification.networks != verified.verification.networks
    assert brfkit.evaluate(refined, unseen_scenes).overall.f1 > 0.8
