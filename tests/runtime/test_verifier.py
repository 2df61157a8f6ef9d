"""The verifier's steps of the pipeline, against the plain reference."""

import pickle

import attrs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import brfkit
from brfkit.features.hog import Hog
from brfkit.model.layers import Pooling
from brfkit.model.verification import Network
from brfkit.runtime import runner
from brfkit.runtime.patches import Placement, cut_patch
from brfkit.runtime.pyramid import Pyramid
from brfkit.support.oriented import rectangle_corners
from tests.helpers import assert_same_detections
from tests.runtime import reference, reference_verifier
from tests.runtime.random_models import random_image, random_network, verified_detector

rngs = st.integers(0, 2**32).map(np.random.default_rng)


@given(
    rngs, st.integers(1, 90), st.integers(1, 90), st.integers(1, 40), st.sampled_from([0.3, 2, 50])
)
def test_patches_at_any_place_stretch_and_angle(rng, height, width, side, step):
    image = random_image(rng, height, width, colour=True)
    centre, (along, down) = rng.uniform(-30, 120, 2), rng.normal(0, step, (2, 2))
    if rng.random() < 0.5:
        along[1] = down[0] = 0
    patch = np.empty((3, side, side), np.uint8)
    cut_patch(Pyramid.of(image, 3).octaves, Placement(*centre, *along, *down), patch)
    expected = reference_verifier.cut_patch(reference.pixels(image, 3), centre, along, down, side)
    np.testing.assert_array_equal(patch, expected)


@pytest.mark.parametrize(
    ("seed", "orientation"), [(0, "none"), (1, "none"), (2, "axis"), (3, "heading")]
)
def test_the_whole_pipeline(seed, orientation):
    rng = np.random.default_rng(seed)
    detector, image = (
        verified_detector(rng, orientation, overlap_penalty=0.7 * (seed != 1)),
        random_image(rng, 40, 50, colour=True),
    )
    expected, found = reference_verifier.detect(detector, image), detector.detect(image, 0)
    assert len(expected) > 3
    assert found.class_ids.tolist() == [own["label"] for own in expected]
    np.testing.assert_allclose(found.scores, [own["score"] for own in expected], atol=1e-9)
    np.testing.assert_allclose(found.boxes, [own["box"] for own in expected], atol=1e-6)
    if orientation != "none":
        corners = rectangle_corners(np.array([np.hstack(own["rectangle"]) for own in expected]))
        # Without a heading, the same box may start at another corner.
        order = np.sort if orientation == "axis" else lambda values, axis: values
        np.testing.assert_allclose(order(found.corners, axis=1), order(corners, axis=1), atol=1e-3)


@pytest.fixture(scope="module")
def case():
    rng = np.random.default_rng(5)
    detector, image = verified_detector(rng, "axis"), random_image(rng, 200, 260, colour=True)
    return detector, image, detector.detect(image, 0, threads=1)


def test_threads_and_a_full_workspace_change_nothing(case, monkeypatch):
    detector, image, expected = case
    monkeypatch.setattr(runner, "_CELLS_FOR_A_THREAD", 1)
    monkeypatch.setattr(runner, "_FIRST_CAPACITY", 3)
    assert_same_detections(
        pickle.loads(pickle.dumps(detector)).detect(image, 0, threads=3), expected
    )


def test_it_saves_and_loads(case, tmp_path):
    detector, image, expected = case
    detector.save(tmp_path / "model.brf")
    assert_same_detections(brfkit.load(tmp_path / "model.brf").detect(image, 0), expected)


def test_labels_colour_order_and_region(case):
    detector, image, everything = case
    expected = everything[everything.labels == everything.labels[0]]
    assert 0 < len(expected) < len(everything)
    assert_same_detections(detector.detect(image, 0, labels=[everything.labels[0]]), expected)
    assert_same_detections(detector.detect(image[:, :, ::-1], 0, bgr=True), everything)
    part, found = (
        detector.detect(image[20:, 30:100], 0),
        detector.detect(image, 0, region=(30, 20, 100, 999)),
    )
    np.testing.assert_allclose(found.boxes, np.add(part.boxes, (30, 20, 30, 20)))
    np.testing.assert_allclose(found.corners, np.add(part.corners, (30, 20)))


def test_layers_that_do_not_fit_never_reach_a_kernel():
    network = random_network(np.random.default_rng(0), 1, "none", Hog())
    layers = network.layers
    for index, layer in [
        (1, attrs.evolve(layers[1], source=5)),
        (1, attrs.evolve(layers[1], padding=3)),
        (3, attrs.evolve(layers[3], source=0)),
        (4, attrs.evolve(layers[4], addend=1)),
        (4, attrs.evolve(layers[4], addend=5)),
        (5, Pooling("max", layers[5].kernel)),
    ]:
        with pytest.raises(brfkit.ModelError):
            Network(network.patch, [*layers[:index], layer, *layers[index + 1 :]])
