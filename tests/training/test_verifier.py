"""Training with a verifier: when there is one, and what it learns."""

import numpy as np
import pytest
from PIL import Image

import brfkit
from brfkit.model.model_file import model_arrays
from brfkit.support.oriented import boxes_around, rectangle_corners
from brfkit.testing import generated_scenes
from brfkit.training.any_angle import turned_copies
from tests.helpers import QUICK

SMALL = QUICK | {"verifier": {"name": "convnet", "examples": 25_000}, "validation": {"share": 0.25}}


def bars(count, seed, outlined=True):
    """Pairs of long parts that lie side by side at any angle, and their rectangles."""
    rng, images, rectangles = np.random.default_rng(seed), [], []
    y, x = np.mgrid[:100, :100] + 0.5
    for _ in range(count):
        (length, breadth), angle = rng.uniform((40, 8), (56, 10)), rng.uniform(-90, 90)
        cos, sin = np.cos(np.radians(angle)), np.sin(np.radians(angle))
        middles = rng.uniform(42, 58, 2) + np.outer([-7, 7], [-sin, cos])
        image = rng.normal(rng.uniform(40, 110), 6, (100, 100))
        for left, top in middles:
            along, across = (x - left) * cos + (y - top) * sin, (y - top) * cos - (x - left) * sin
            image += (
                90 * (length / 2 - abs(along)).clip(0, 1) * (breadth / 2 - abs(across)).clip(0, 1)
            )
        images.append(image.clip(0, 255).astype(np.uint8))
        rectangles.append(np.array([[*middle, length, breadth, angle] for middle in middles]))
    corners = list(map(rectangle_corners, rectangles))
    return brfkit.Dataset.from_arrays(
        images, list(map(boxes_around, corners)), outlines=corners if outlined else None
    )


@pytest.fixture(scope="module")
def oriented():
    return brfkit.train(bars(40, 0), SMALL, threads=1)


def test_outlines_give_angles_and_neighbours_on_a_diagonal_are_all_kept(oriented):
    errors, counts = [], []
    for example in bars(20, 1):
        found = oriented.detect(example.image)
        counts.append(len(found))
        errors += np.abs((found.angles - example.rectangles[0, 4] + 90) % 180 - 90).tolist()
        assert ((found.angles >= -90) & (found.angles < 90)).all()
    assert counts.count(2) >= 17
    assert np.median(errors) < 5
    assert [look.is_mirrored for look in oriented.verification.looks] == [False, True]


def test_a_seed_gives_the_same_model_at_any_number_of_threads():
    spec = brfkit.load_spec(SMALL, ["verifier.examples=3000"])
    one, three = (brfkit.train(bars(12, 0), spec, threads=threads) for threads in (1, 3))
    assert one.record == three.record
    np.testing.assert_equal(model_arrays(one), model_arrays(three))


def test_easy_objects_get_no_verifier():
    detector = brfkit.train(generated_scenes(30), SMALL)
    assert detector.verification is None
    assert "cascades alone reach" in detector.record["training"]["verifier"]


def test_a_verifier_is_kept_where_cascades_fall_short():
    spec = brfkit.load_spec(SMALL, ["window.views=1", "window.regression=false"])
    detector = brfkit.train(bars(40, 0, outlined=False), spec)
    assert {view.label for view in detector.views} == {None}
    assert "it adds" in detector.record["training"]["verifier"]
    assert detector.detect(np.zeros((50, 50), np.uint8)).angles is None


def test_a_verifier_is_tried_for_several_views_however_well_they_do(monkeypatch):
    monkeypatch.setattr("brfkit.training.choice._GOOD_ENOUGH", 0)
    spec = brfkit.load_spec(SMALL, ["window.views=2", "verifier.examples=1000"])
    reason = brfkit.train(bars(40, 0, outlined=False), spec).record["training"]["verifier"]
    assert reason.startswith(("it adds", "it changed"))


@pytest.mark.parametrize("is_noticed", [True, False])
def test_classes_that_mirror_each_other_are_told_apart_at_the_stored_threshold(
    is_noticed, monkeypatch
):
    def arrows(seed):
        return generated_scenes(40, seed, labels=["left", "right"])

    if not is_noticed:
        monkeypatch.setattr("brfkit.training.verifying.symmetries._told_apart", lambda _: 0.85)
    detector = brfkit.train(arrows(0), brfkit.load_spec(SMALL, ["validation.keep_verifier=always"]))
    assert not detector.record["training"]["classes"]["left"]["mirrored"]
    assert not any(look.is_mirrored for look in detector.verification.looks)
    result = brfkit.evaluate(detector, arrows(1)).overall
    assert result.ap > 0.9
    assert result.f1 > result.best_f1 - 0.05


def test_upright_examples_give_a_model_that_says_how_far_an_object_is_turned():
    def arrows(count, seed):
        return generated_scenes(count, seed, labels=["right"], size=(80, 80), objects=1)

    detector, errors = (
        brfkit.train(
            arrows(20, 0), brfkit.load_spec(SMALL, ["verifier.examples=50000"]), any_angle=True
        ),
        [],
    )
    for degrees, example in zip(range(-170, 180, 18), arrows(20, 1), strict=True):
        turned = Image.fromarray(example.image).rotate(
            -degrees, Image.Resampling.BILINEAR, True, fillcolor=128
        )
        found = detector.detect(turned)
        errors.append(abs((found.angles[0] - degrees + 180) % 360 - 180) if len(found) else 180)
    assert np.percentile(errors, 80) < 12


def test_turned_copies_keep_their_outlines_on_their_objects():
    image = np.zeros((60, 90), np.uint8)
    image[10:20, 50:80] = 255
    data = brfkit.Dataset.from_arrays([image], [[(50, 10, 80, 20)]])
    for example in turned_copies(data, None, np.random.default_rng(0))[0]:
        rows, columns = np.nonzero(example.image > 128)
        np.testing.assert_allclose(
            example.outlines[0].mean(axis=0), (columns.mean() + 0.5, rows.mean() + 0.5), atol=0.5
        )
        np.testing.assert_allclose(
            example.boxes[0],
            (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1),
            atol=1.5,
        )


def test_any_angle_needs_a_verifier(scenes):
    with pytest.raises(brfkit.SpecError, match="angles come from a verifier"):
        brfkit.train(scenes, QUICK, any_angle=True)
