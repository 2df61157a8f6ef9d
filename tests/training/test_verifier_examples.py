"""The crops that a verifier learns from, and what it is told about each."""

import attrs
import numpy as np
import pytest

import brfkit
from brfkit.support.oriented import boxes_around, rectangle_corners
from brfkit.testing import generated_scenes
from brfkit.training.sampling.image_store import ImageStore
from brfkit.training.verifying.crops import Candidates, CropSource
from brfkit.training.verifying.inputs import random_distortions
from brfkit.training.verifying.loss import loss_gradients
from brfkit.training.verifying.symmetries import COMMON, IS_MIRRORED
from brfkit.training.verifying.targets import NEAR_MISS, TARGET

BLANK = np.zeros((100, 200), np.uint8)
NO_CANDIDATES = Candidates(np.empty((0, 4)), np.empty(0, int), np.empty(0), np.empty(0))


def source_of(data, turned=(), mirror="auto"):
    return CropSource.of(ImageStore(data, 1, 1), set(turned), False, mirror)


def drawn(source, candidates=NO_CANDIDATES, images=(0,)):
    return source.draw(candidates, np.array(images), 1000, np.random.default_rng(0))


def one_candidate(box):
    return Candidates(np.array([box], float), np.zeros(1, int), np.zeros(1), np.ones(1))


def axes_of(crops):
    """(n, 2, 2): the directions in the image that are right and down in each crop."""
    names = "right_x", "right_y", "down_x", "down_y"
    return np.column_stack([crops[name] for name in names]).reshape(-1, 2, 2)


def are_mirrored(crops):
    return np.linalg.det(axes_of(crops)) < 0


@pytest.mark.parametrize(("label", "common"), [("face", [0, 4]), ("right", [0, 6])])
def test_symmetries_are_those_of_the_shape(label, common):
    # A face is its own mirror image, and an arrow is its own after a further half turn.
    (shares,) = source_of(generated_scenes(20, labels=[label])).symmetries
    assert np.flatnonzero(shares >= COMMON).tolist() == common


def inverted(data, every):
    return brfkit.Dataset.of(
        attrs.evolve(own, image=255 - own.image) if index % every == 0 else own
        for index, own in enumerate(data)
    )


def test_objects_are_inverted_only_in_grey_and_if_every_class_is_both_light_and_dark():
    faces = generated_scenes(30, labels=["face"])
    either = inverted(faces, 2)
    assert source_of(faces).inverted == 0
    assert source_of(either).inverted > 0.5
    assert CropSource.of(ImageStore(either, 3, 1), set(), False, "auto").inverted == 0
    others = [attrs.evolve(own, labels=["dark"] * len(own.labels)) for own in inverted(faces, 1)]
    assert source_of(brfkit.Dataset.of([*either, *others])).inverted == 0


@pytest.mark.parametrize(("frequency", "share"), [(0, 0), (0.25, 0.2), (1, 0.5)])
def test_inverted_patches_are_as_frequent_as_asked(frequency, share):
    contrasts = random_distortions(4000, 32, frequency, np.random.default_rng(0))["contrast"]
    assert (contrasts < 0).mean() == pytest.approx(share, abs=0.02 * bool(share))


@pytest.mark.parametrize(("label", "mirror", "share"), [("face", False, 0), ("right", True, 0.5)])
def test_the_mirror_option_overrules_the_symmetries(label, mirror, share):
    source = source_of(generated_scenes(20, labels=[label]), mirror=mirror)
    assert source.symmetries[0, IS_MIRRORED.argmax()] == mirror
    assert are_mirrored(drawn(source)[0]).mean() == pytest.approx(share, abs=0.05)


def test_targets_lead_to_the_object_in_every_turned_and_mirrored_crop():
    (corners,) = rectangle_corners(np.array([[90.0, 50, 60, 20, 25]]))
    data = brfkit.Dataset.from_arrays(
        [BLANK], [boxes_around(corners[None])], outlines=[corners[None]]
    )
    source = attrs.evolve(source_of(data, data.labels), symmetries=np.ones((1, 8)))
    crops, targets = drawn(source)
    crops, targets = (own[targets["overlap"] > NEAR_MISS] for own in (crops, targets))
    assert 100 < are_mirrored(crops).sum() < len(crops) - 100

    axes, middles = axes_of(crops), np.column_stack([crops["x"], crops["y"]])
    seen = (corners - middles[:, None]) @ axes.transpose(0, 2, 1)
    sides = np.column_stack([crops["width"], crops["height"]] * 2)
    corrected = (targets["values"][:, :4] + (-0.5, -0.5, 0.5, 0.5)) * sides
    np.testing.assert_allclose(corrected, boxes_around(seen), atol=1e-3)
    across, down = (axes @ (np.cos(np.radians(25)), np.sin(np.radians(25)))).T
    doubled = 2 * np.arctan2(down, across)
    expected = np.column_stack([np.cos(doubled), np.sin(doubled)])
    np.testing.assert_allclose(targets["values"][:, 8:10], expected, atol=1e-4)


def test_a_class_without_angles_learns_its_upright_box_beside_one_with_them():
    (corners,) = rectangle_corners(np.array([[50.0, 50, 60, 20, 25]]))
    boxes = [*boxes_around(corners[None]), (140, 30, 170, 70)]
    example = brfkit.Example(BLANK, BLANK.shape, boxes, ["bolt", "nut"], outlines=[corners, None])
    source = source_of(brfkit.Dataset.of([example]), ["bolt"])
    _, targets = drawn(attrs.evolve(source, symmetries=np.eye(8)[[0, 0]]))
    nuts = targets[(targets["label"] == 1) & (targets["overlap"] > NEAR_MISS)]
    assert len(nuts) > 100
    assert nuts["angle_weight"].all()
    np.testing.assert_allclose(nuts["values"][:, 4:10] - (0, 0, 0.6, 0.8, 1, 0), 0, atol=0.05)


def test_an_ignore_region_is_not_learnt_as_background():
    boxes = [[10, 10, 40, 40], [120, 0, 200, 100]]
    data = brfkit.Dataset.of([brfkit.Example(BLANK, BLANK.shape, boxes, ["a", "a"], [False, True])])
    crops, targets = drawn(source_of(data), one_candidate([145, 35, 175, 65]))
    inside = np.hypot(crops["x"] - 160, crops["y"] - 50) < 10
    assert inside.sum() > 300
    assert not targets["weight"][inside].any()
    assert targets["weight"][crops["x"] < 60].all()


def test_a_mirror_image_that_is_no_object_of_its_class_teaches_nothing():
    boxes = [[10, 10, 40, 40], [145, 35, 175, 65]]
    data = brfkit.Dataset.from_arrays([BLANK], [boxes], [["arrow", "face"]])
    symmetries = np.array([[1.0, 0, 0, 0, 0, 0, 0, 0], [1, 0, 0, 0, 1, 0, 0, 0]])
    source = attrs.evolve(source_of(data), symmetries=symmetries)
    crops, targets = drawn(source, one_candidate(boxes[0]))
    mirrored_arrows = are_mirrored(crops) & (targets["label"] == 0)
    mirrored_arrows &= targets["overlap"] > NEAR_MISS
    assert mirrored_arrows.sum() > 50
    np.testing.assert_array_equal(targets["weight"] == 0, mirrored_arrows)


def test_a_candidate_covers_the_same_pixels_after_a_quarter_turn():
    data = brfkit.Dataset.from_arrays([BLANK], [[[10, 10, 40, 40]]])
    source = attrs.evolve(source_of(data), symmetries=np.eye(8)[1:2])
    crops, _ = drawn(source, one_candidate([120, 40, 180, 60]))
    crops = crops[np.hypot(crops["x"] - 150, crops["y"] - 50) < 10]
    assert np.abs(crops["right_y"]).min() > 0.9
    assert np.median([crops["width"], crops["height"]], axis=1) == pytest.approx([20, 60], rel=0.05)


def test_crops_come_only_from_the_images_that_are_shown():
    data = brfkit.Dataset.from_arrays([BLANK] * 3, [[[10, 10, 40, 40]]] * 3)
    crops, _ = drawn(source_of(data), one_candidate([100, 10, 130, 40]), images=[1, 2])
    assert set(crops["image"]) == {1, 2}


def test_the_loss_pulls_towards_the_targets_that_have_weight():
    # An object of the second class, background, and the same object with a weight of 0.
    targets = np.zeros(3, TARGET)
    targets["label"], targets["overlap"], targets["weight"] = 1, (0.9, 0, 0.9), (1, 1, 0)
    targets["values"][:, :4] = 0.02, -0.02, 0.03, -0.03
    descent = -np.sign(loss_gradients(2, np.zeros((3, 6), np.float32), targets))
    assert descent.tolist() == [[-1, 1, 1, -1, 1, -1], [-1, -1, 0, 0, 0, 0], [0] * 6]
