"""Classes with several window shapes, and the overlap that suppression allows."""

import attrs
import numpy as np
import pytest

import brfkit
from brfkit import Dataset
from brfkit.cli.model_summaries import show_model
from brfkit.inspection.datasets import describe_dataset
from brfkit.support.progress import Progress
from brfkit.testing import generated_scenes
from brfkit.training.geometry import learnt_by
from brfkit.training.overlap_choice import choose_scan
from brfkit.training.run import Run
from brfkit.training.sampling.image_store import ImageStore
from brfkit.training.shapes import choose_shapes
from brfkit.training.views import train_views
from brfkit.training.window_choice import choose_geometries
from tests.helpers import QUICK, without_boxes

SMALL = QUICK | {"booster": {"learners": 100}}


def boxes_of_shapes(counts):
    aspects = np.repeat(list(counts), list(counts.values()))
    aspects = aspects * np.random.default_rng(0).uniform(0.95, 1.05, len(aspects))
    return 60 * np.column_stack([0 * aspects, 0 * aspects, aspects**0.5, aspects**-0.5])


def wide_and_tall(count, seed):
    wide = generated_scenes(count, seed, aspect=2, object_sizes=(20, 28))
    return wide + generated_scenes(count, seed + 50, aspect=0.5, object_sizes=(40, 56))


@pytest.fixture(scope="module")
def mixed():
    return wide_and_tall(8, 1)


@pytest.fixture(scope="module")
def two_views(mixed):
    return brfkit.train(mixed, SMALL, threads=1)


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ({0.8: 100, 1: 200, 1.25: 100}, [1]),
        ({1: 300, 4: 3}, [1]),
        ({1: 60, 1.9: 10}, [1]),
        ({1: 60, 1.9: 30}, [1, 1.9]),
        ({1: 20, 4: 4}, [1, 4]),
        ({0.25: 30, 1: 50, 4: 40}, [1, 4, 0.25]),
    ],
    ids=["upright", "strays", "few but reachable", "enough", "few and unreachable", "three"],
)
def test_a_class_gets_the_views_that_its_boxes_need(counts, expected):
    boxes = boxes_of_shapes(counts)
    shapes = choose_shapes(boxes, np.zeros(len(boxes), bool), "auto")
    assert np.exp(shapes).tolist() == pytest.approx(expected, rel=0.06)


def test_objects_that_the_edge_cuts_short_get_no_view_while_one_reaches_them():
    boxes = boxes_of_shapes({1: 60, 1.9: 30})
    assert len(choose_shapes(boxes, np.arange(90) >= 60, "auto")) == 1


@pytest.mark.parametrize("views", [1, 2, 3])
def test_every_box_trains_a_view_and_views_share_planes(views):
    boxes = boxes_of_shapes({0.1: 1, 0.4: 20, 1: 30, 9: 20})
    data = Dataset.from_arrays([np.zeros((300, 300), np.uint8)], [boxes])
    spec = brfkit.load_spec({"window": {"views": views}})
    geometries = choose_geometries(data, data.labels, spec)
    assert len(geometries) == views
    assert learnt_by(geometries, boxes).any(axis=0).all()
    assert len({geometry.frame.planes_key for geometry in geometries}) == 1


def test_two_views_find_both_shapes_and_are_shown(two_views, mixed, capsys):
    assert [view.label for view in two_views.views] == ["face"] * 2
    assert brfkit.evaluate(two_views, wide_and_tall(6, 2)).overall.f1 > 0.9
    windows = [view.frame.window for view in two_views.views]
    described = describe_dataset(mixed, brfkit.load_spec(SMALL))["classes"]["face"]
    assert [view["window"] for view in described["views"]] == list(map(attrs.asdict, windows))
    show_model(two_views)
    assert ", ".join(f"{own.width}x{own.height}" for own in windows) in capsys.readouterr().out


def test_labels_views_and_folds_give_one_file_at_any_thread_count(mixed, tmp_path):
    data = mixed + generated_scenes(6, seed=3, labels=["left"])
    spec = QUICK | {"booster": {"learners": 20}}
    for threads in 1, 5:
        brfkit.train(data, spec, threads=threads).save(tmp_path / f"{threads}.brf")
    assert (tmp_path / "1.brf").read_bytes() == (tmp_path / "5.brf").read_bytes()


@pytest.mark.parametrize("strategy", ["full-retrain", "appended-stage", "boundary-shift"])
def test_refining_keeps_every_view(two_views, mixed, strategy):
    field = without_boxes(e.image for e in generated_scenes(4, seed=4, labels=["left"]))
    refined = brfkit.refine(two_views, mixed + field, strategy)
    assert [view.frame for view in refined.views] == [view.frame for view in two_views.views]
    assert brfkit.evaluate(refined, wide_and_tall(6, 2)).overall.f1 > 0.85
    after = refined.record["refinements"][-1]["classes"]["face"]["after"]
    assert after["false_positives"] == sum(len(refined.detect(e.image)) for e in field)


def test_labels_train_as_one_class_without_a_fold():
    data = generated_scenes(10, labels=["left", "right"])
    spec = brfkit.load_spec(QUICK | {"booster": {"learners": 10}})
    geometries = choose_geometries(data, data.labels, spec)
    run = Run.start(spec, ImageStore.for_views(data, geometries, 4), 0, 1, Progress())
    (trained,) = train_views(run, data.labels, geometries, leave_out=0)
    kept = sum(len(e.boxes) for e, fold in zip(data, run.folds, strict=True) if fold != 0)
    assert trained.view.label is None
    assert trained.summary["objects"] == kept < sum(data.counts().values())


@pytest.mark.parametrize(
    ("shift", "labels", "preset", "expected"),
    [
        (40, "aa", "default", 0.3),
        (10, "aa", "default", 0.55),
        (10, "ab", "default", 0.3),
        (0, "aa", "default", 0.3),
        (10, "aa", "viola-jones", 0.3),
    ],
    ids=["apart", "crowded", "other classes", "labelled twice", "paper"],
)
def test_the_overlap_follows_the_training_boxes(shift, labels, preset, expected):
    boxes = [[0, 0, 30, 30], [shift, 0, shift + 30, 30]]
    data = Dataset.from_arrays([np.zeros((99, 99), np.uint8)], [boxes], [list(labels)])
    overlap = choose_scan(data, brfkit.load_spec(preset).scan).overlap
    assert overlap == pytest.approx(expected, abs=0.002)
