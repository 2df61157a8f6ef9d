import attrs
import numpy as np
import pytest

import brfkit
from brfkit import Dataset, Example
from brfkit.boxes import iou, share_inside
from brfkit.progress import Progress
from brfkit.testing import generated_scenes
from brfkit.training import mining
from brfkit.training.folds import choose_folds
from brfkit.training.job import Job
from brfkit.training.scenes import ImageStore
from brfkit.training.window_choice import choose_geometry
from tests.helpers import QUICK, crops_of


def quick(**overrides):
    return brfkit.load_spec(QUICK, {key.replace("__", "."): v for key, v in overrides.items()})


def summary(detector, label="face"):
    return detector.record["training"]["classes"][label]


def job_and_scenes(data, spec):
    geometry = choose_geometry(data, "face", spec)
    store = ImageStore([geometry], spec.scan.levels_per_octave)
    job = Job("face", geometry, spec, 1, Progress())
    return job, [store.scene(example, "face", geometry) for example in data]


def as_crops(images):
    return [Example(c, c.shape, [0, 0, *c.shape[::-1]], ["face"], is_crop=True) for c in images]


def test_default_settings_give_clean_results(detector, unseen_scenes):
    result = brfkit.evaluate(detector, unseen_scenes).overall
    assert min(result.ap, result.precision, result.recall) > 0.95
    assert result.coco_ap > 0.7
    assert summary(detector)["validation"]["recall"] > 0.9


def test_a_seed_repeats_at_any_thread_count(scenes, tmp_path):
    def content(seed, threads):
        brfkit.train(scenes, QUICK, seed, threads=threads).save(tmp_path / "model.brf")
        return (tmp_path / "model.brf").read_bytes()

    assert content(7, 1) == content(7, 3) != content(8, 1)


def test_the_paper_preset_mines_positives(scenes, unseen_scenes):
    detector = brfkit.train(scenes, "brf-paper")
    cascade, objects = detector.heads[0].cascade, scenes.counts()["face"]
    assert cascade.test_counts.tolist() == [7] * 100
    assert np.isneginf(cascade.floors[:-1]).all()
    shapes = {(w.split.probes - w.split.probes[0, 0] * (0, 1, 1, 0)).tobytes() for w in cascade}
    assert 1 < len(shapes) <= 10
    assert summary(detector)["positives"] == objects + summary(detector)["minings"][1]["positives"]
    assert summary(detector)["positives"] > 2 * objects
    assert brfkit.evaluate(detector, unseen_scenes).overall.ap > 0.9


@pytest.mark.parametrize("negative_size", [(120, 160), (36, 36)])
def test_crops_do_not_teach_their_padding(scenes, unseen_scenes, negative_size):
    count = 15 if negative_size[0] > 100 else 150
    negatives = generated_scenes(count, seed=9, size=negative_size, objects=0)
    detector = brfkit.train(Dataset.of(as_crops(crops_of(scenes))) + negatives, QUICK)
    window = detector.heads[0].frame.window
    assert window.width < window.box_width
    assert summary(detector)["validation"]["precision"] is None
    result = brfkit.evaluate(detector, unseen_scenes).overall
    assert result.ap > 0.95
    assert result.f1 > 0.9


def test_crops_alone_ask_for_negatives(scenes):
    with pytest.raises(brfkit.DataError, match="--negatives"):
        brfkit.train(Dataset.of(as_crops(crops_of(scenes))), QUICK)


def test_objects_and_ignore_regions_are_never_mined(scenes, detector, monkeypatch):
    data = Dataset.of(attrs.evolve(e, ignored=[True, False]) for e in scenes)
    job, prepared = job_and_scenes(data, quick())
    places, cut = [], mining.pixels_under

    def spy(pyramid, frame, shrink, row, column, *block):
        places.append((round(4 * np.log2(shrink)), row, column))
        return cut(pyramid, frame, shrink, row, column, *block)

    monkeypatch.setattr(mining, "pixels_under", spy)
    lax = brfkit.train(data, quick(booster__learners=2, bootstrap__rounds=0)).heads[0].cascade
    for scene in prepared[:5]:
        for cascade in None, lax:
            places.clear()
            mining.mine([scene], mining.Wanted(cascade, 500, True), job, np.random.default_rng(0))
            boxes = mining.boxes_at(np.array(places), job.frame.window, 4)
            assert iou(boxes, np.vstack([scene.objects, scene.ignored])).max() <= 0.3
            assert share_inside(boxes, scene.ignored).max() < 0.5


def test_mining_is_bounded_and_says_why_it_stopped(scenes, detector):
    def stopped(cascade, count, **overrides):
        job, prepared = job_and_scenes(scenes, quick(**overrides))
        mined = mining.mine(prepared, mining.Wanted(cascade, count), job, np.random.default_rng(0))
        return mined.stopped, mined.images

    cascade = detector.heads[0].cascade
    assert stopped(None, 100)[0] == "found enough"
    assert stopped(cascade, 5000) == ("scanned every image", 20)
    bound = stopped(cascade, 5000, samples__mining_megapixels=0.05)
    assert bound == ("reached the bound of 0.05 megapixels", 3)


def test_the_sample_store_is_capped(scenes):
    stored = summary(brfkit.train(scenes, quick(samples__megabytes=1)))
    assert stored["positives"] == stored["negatives"] < 300


def test_folds_keep_neighbours_together_and_never_overlap():
    _, prepared = job_and_scenes(generated_scenes(40, objects=1), quick())
    folds, again_on_all = choose_folds(prepared, 0.2, np.random.default_rng(0))
    assert again_on_all
    assert [fold.sum() for fold in folds] == [8] * 4
    assert np.sum(folds, axis=0).max() == 1
    assert all(np.ptp(fold.reshape(10, 4).astype(int), axis=1).max() == 0 for fold in folds)


def test_left_and_right_arrows_stay_apart():
    labels = "left", "right", "face"
    detector = brfkit.train(generated_scenes(40, seed=1, labels=labels), QUICK)
    mirrored = {label: summary(detector, label)["mirrored"] for label in labels}
    assert mirrored == {"left": False, "right": False, "face": True}
    result = brfkit.evaluate(detector, generated_scenes(20, seed=2, labels=labels))
    assert min(metrics.f1 for metrics in result.classes.values()) > 0.9


def test_odd_boxes_are_counted_and_rare_labels_named(scenes, unseen_scenes):
    first, *rest = scenes
    odd = [[5, 5, 5, 30], [9, 9, 11, 11], [0, 0, 150, 9], [0, 0, 30, 30]]
    labels = [*first.labels, "face", "face", "face", "cat"]
    changed = Example(first.image, first.size, np.vstack([first.boxes, odd]), labels)
    notes = []

    class Notes(Progress):
        note = staticmethod(notes.append)

    detector = brfkit.train(Dataset.of([changed, *rest]), QUICK, progress=Notes())
    assert detector.labels == ("face",)
    assert notes == ["'cat' is left out: it has 1 of the 3 boxes needed."]
    assert summary(detector)["out_of_reach"] == 2
    assert detector.heads[0].min_size > 18
    assert brfkit.evaluate(detector, unseen_scenes).overall.ap > 0.95


@pytest.mark.parametrize(
    ("count", "drawing"),
    [
        (5, {"objects": 1}),
        (1, {"objects": 20, "size": (300, 400)}),
        (12, {"aspect": 12, "object_sizes": (12, 18), "size": (100, 300)}),
        (12, {"object_sizes": (12, 16)}),
    ],
    ids=["five images", "one image", "long and thin", "tiny"],
)
def test_awkward_sets_train(count, drawing):
    detector = brfkit.train(generated_scenes(count, seed=1, **drawing), QUICK)
    result = brfkit.evaluate(detector, generated_scenes(8, seed=2, **drawing)).overall
    assert result.ap > 0.85
    assert result.f1 > 0.8


def tinted(data, object_tint, tint=(1, 0.9, 0.7)):
    examples = []
    for example in data:
        image = example.image[..., None] * tint * np.linspace(0.8, 1, 160)[:, None] ** (2, 1, 0)
        for x1, y1, x2, y2 in example.boxes.astype(int):
            image[y1:y2, x1:x2] *= object_tint
        examples.append(attrs.evolve(example, image=image.astype(np.uint8)))
    return Dataset(examples, data.labels)


def test_a_colour_model_works_on_grey_images(scenes, unseen_scenes):
    detector = brfkit.train(tinted(scenes, (1, 0.6, 0.6)), QUICK)
    assert detector.channels == 3
    for data in tinted(unseen_scenes, (1, 0.6, 0.6)), unseen_scenes:
        assert brfkit.evaluate(detector, data).overall.f1 > 0.9


def test_grey_negatives_do_not_teach_that_colour_means_object(scenes):
    crops = [np.dstack([crop, crop // 2, crop // 3]) for crop in crops_of(scenes)]
    examples = [
        Example(c, c.shape[:2], [0, 0, *c.shape[1::-1]], ["face"], is_crop=True) for c in crops
    ]
    data = Dataset.of(examples) + generated_scenes(10, seed=9, objects=0)
    assert choose_geometry(data, "face", quick()).frame.window.channels == 1


def test_boxes_in_the_wrong_form_are_refused():
    image = np.zeros((100, 100), np.uint8)
    with pytest.raises(brfkit.DataError, match="x, y, width, height"):
        Dataset.from_arrays([image] * 3, [[[50, 50, 20, 20]]] * 3)
    data = Dataset.from_arrays([image], [[[5, 5, 5, 9], [0, 0, 9, 9]]])
    assert (data.counts(), len(data.problems)) == ({"object": 1}, 1)
