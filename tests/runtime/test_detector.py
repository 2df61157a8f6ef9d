import multiprocessing
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor

import attrs
import numpy as np
import pytest
from PIL import Image

import brfkit
from brfkit.features.hog import Hog
from brfkit.runtime import runner
from brfkit.testing import generated_scenes
from tests.helpers import assert_same_detections
from tests.runtime.random_models import detector_of, random_image, random_view


@pytest.fixture(scope="module")
def large():
    (example,) = generated_scenes(1, seed=5, size=(900, 1100), objects=40)
    return example.image


def test_threshold_only_filters(large):
    rng = np.random.default_rng(0)
    detector = detector_of([random_view(rng, Hog(), label) for label in "ab"])
    everything = detector.detect(large[:90, :90], threshold=0)
    assert (np.diff(everything.scores) <= 0).all()
    for threshold in None, *np.quantile(everything.scores, [0.2, 0.9], method="nearest").tolist():
        expected = everything[everything.scores >= (threshold or 0.5)]
        assert 0 < len(expected) < len(everything)
        assert_same_detections(detector.detect(large[:90, :90], threshold), expected)


def test_sizes_choose_objects(detector):
    (small,) = generated_scenes(1, object_sizes=(28, 28), objects=1)
    (big,) = generated_scenes(1, object_sizes=(90, 90), objects=1)
    image = np.hstack([small.image, big.image])

    def widths(**sizes):
        boxes = detector.detect(image, **sizes).boxes
        return sorted(boxes[:, 2] - boxes[:, 0])

    assert widths() == pytest.approx([28, 90], rel=0.15)
    assert widths(min_size=60) == pytest.approx([90], rel=0.15)
    assert widths(max_size=40) == pytest.approx([28], rel=0.15)


def test_an_object_that_sticks_out_is_found(detector):
    (example,) = generated_scenes(1, seed=3, object_sizes=(40, 40), objects=1)
    boxes = detector.detect(example.image[:, int(example.boxes[0, 0]) + 4 :]).boxes
    assert boxes[0, 0] == pytest.approx(-4, abs=3)


def test_threads_and_bands_change_nothing(detector, large, monkeypatch):
    expected = detector.detect(large, 0, threads=1)
    assert_same_detections(detector.detect(large, 0, threads=3), expected)
    monkeypatch.setattr(runner, "BAND_CELLS", 10**9)
    assert_same_detections(detector.detect(large, 0, threads=1), expected)


def test_bands_that_are_cut_across_find_the_same_windows(monkeypatch):
    rng = np.random.default_rng(1)
    detector = detector_of([random_view(rng, Hog(), label=str(index)) for index in range(5)])
    image = random_image(rng, 40, 3000, colour=True)
    monkeypatch.setattr(runner, "BAND_CELLS", 10**9)
    whole = detector.search(image)
    assert max(hits.places[:, 2].max(initial=0) for hits in whole) > 1024
    monkeypatch.setattr(runner, "BAND_CELLS", 500)
    for hits, expected in zip(detector.search(image), whole, strict=True):
        np.testing.assert_array_equal(hits.places, expected.places)
        np.testing.assert_array_equal(hits.raw_scores, expected.raw_scores)


def test_views_that_share_planes_find_what_they_would_alone(monkeypatch):
    monkeypatch.setattr(runner, "BAND_CELLS", 1)
    rng = np.random.default_rng(0)
    views = tuple(random_view(rng, Hog(), label=str(index)) for index in range(9))
    assert len({view.frame.planes_key for view in views}) < len(views)
    image = random_image(rng, 230, 50, colour=True)
    for view, hits in zip(views, detector_of(views).search(image), strict=True):
        (alone,) = detector_of([view]).search(image)
        np.testing.assert_array_equal(hits.places, alone.places)
        np.testing.assert_array_equal(hits.raw_scores, alone.raw_scores)


def test_many_threads_share_one_detector(detector, unseen_scenes):
    images = [example.image for example in unseen_scenes] * 4
    with ThreadPoolExecutor(8) as pool:
        for image, found in zip(images, pool.map(detector.detect, images), strict=True):
            assert_same_detections(found, detector.detect(image))


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_it_runs_after_a_fork(detector, large):
    expected = detector.detect(large, threads=2)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        found = pool.apply_async(detector.detect, (large,), {"threads": 2}).get(60)
    assert_same_detections(found, expected)


def test_immutable_and_picklable(detector, large):
    copy = pickle.loads(pickle.dumps(detector))
    assert_same_detections(copy.detect(large), detector.detect(large))
    for model in detector, copy:
        with pytest.raises(attrs.exceptions.FrozenInstanceError):
            model.views = ()
        with pytest.raises(ValueError, match="read-only"):
            model.views[0].cascade.tables[0] = 1
        model.record["seed"] = "changed"
        assert model.record["seed"] == 0


def test_every_kind_of_image_gives_the_same(detector, unseen_scenes, tmp_path):
    image = unseen_scenes.examples[0].image
    Image.fromarray(image).save(path := tmp_path / "é 图.PNG")
    frozen = image.copy()
    frozen.flags.writeable = False
    forms = [path, str(path), Image.fromarray(image), frozen, np.asfortranarray(image), image / 255]
    forms += [np.dstack([image] * 3), image[..., None], image.repeat(2, axis=1)[:, ::2]]
    expected = detector.detect(image)
    assert len(expected) == 2
    for form in forms:
        assert_same_detections(detector.detect(form), expected)


@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (900, 3), (60, 60)])
def test_nothing_found_has_the_usual_shapes(detector, shape):
    found = detector.detect(np.zeros(shape, np.uint8))
    assert (found.boxes.shape, found.scores.shape, found.labels.shape) == ((0, 4), (0,), (0,))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"threshold": 2}, "threshold: expected a number from 0 up to 1"),
        ({"threshold": float("nan")}, "threshold"),
        ({"min_size": 1}, "too small for a window"),
        ({"min_size": 50, "max_size": 40}, "max_size: expected a number from 50"),
        ({"max_size": 5}, "Give min_size too"),
        ({"threads": 0}, "threads"),
    ],
)
def test_wrong_arguments(detector, arguments, message):
    with pytest.raises(brfkit.SpecError, match=message):
        detector.detect(np.zeros((50, 50), np.uint8), **arguments)
