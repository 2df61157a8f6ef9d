import attrs
import numpy as np
import pytest

import brfkit
from brfkit import Dataset, Example
from brfkit.evaluation.matching import FALSE_ALARM
from brfkit.features.hog_planes import BRIGHTNESS
from brfkit.runtime.pyramid import Pyramid
from brfkit.support.boxes import iou, share_inside
from brfkit.support.progress import Progress
from brfkit.testing import generated_scenes
from brfkit.training.bootstrapping.trainer import Trainer
from brfkit.training.calibration.calibrate import HeldOut, calibrate
from brfkit.training.calibration.folds import assign_folds, folds_to_validate, runs_of_neighbours
from brfkit.training.labels import train_label
from brfkit.training.run import Run
from brfkit.training.sampling import mining
from brfkit.training.sampling.degrading import degrade
from brfkit.training.sampling.image_store import ImageStore
from brfkit.training.sampling.positives import cut_positives
from brfkit.training.sampling.scenes import Scene
from brfkit.training.window_choice import choose_geometries
from tests.helpers import QUICK, crops_of


def quick(**overrides):
    return brfkit.load_spec(QUICK, {key.replace("__", "."): v for key, v in overrides.items()})


def summary(detector, label="face"):
    return detector.record["training"]["classes"][label]


def run_and_geometries(data, spec):
    geometries = choose_geometries(data, ["face"], spec)
    store = ImageStore.for_views(data, geometries, spec.scan.levels_per_octave)
    return Run.start(spec, store, 0, 1, Progress()), geometries


def job_and_scenes(data, spec):
    run, geometries = run_and_geometries(data, spec)
    scenes = run.scenes(["face"])
    return run.jobs("face", geometries, scenes)[0], scenes


def as_crops(images):
    return [Example(c, c.shape, [0, 0, *c.shape[::-1]], ["face"]) for c in images]


def test_default_settings_give_clean_results(detector, unseen_scenes):
    result = brfkit.evaluate(detector, unseen_scenes).overall
    assert min(result.ap, result.precision, result.recall) > 0.95
    assert result.coco_ap > 0.7
    assert summary(detector)["validation"]["recall"] > 0.9


def test_a_seed_repeats_at_any_thread_count(tmp_path):
    scenes = generated_scenes(12, size=(300, 400))  # large enough to be given threads

    def content(seed, threads):
        brfkit.train(scenes, QUICK, seed, threads=threads).save(tmp_path / "model.brf")
        return (tmp_path / "model.brf").read_bytes()

    assert content(7, 1) == content(7, 3) != content(8, 1)


def test_the_paper_preset_mines_positives(scenes, unseen_scenes):
    detector = brfkit.train(scenes, "brf-paper")
    cascade, objects = detector.views[0].cascade, scenes.counts()["face"]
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
    window = detector.views[0].frame.window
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
    places, cut = [], mining._patches_at

    def spy(chosen, *rest):
        places.extend(chosen)
        return cut(chosen, *rest)

    monkeypatch.setattr(mining, "_patches_at", spy)
    lax = brfkit.train(data, quick(booster__learners=2, bootstrap__rounds=0)).views[0].cascade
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

    cascade = detector.views[0].cascade
    assert stopped(None, 100)[0] == "found enough"
    assert stopped(cascade, 5000) == ("scanned every image", 20)
    bound = stopped(cascade, 5000, samples__mining_megapixels=0.05)
    assert bound == ("reached the bound of 0.05 megapixels", 3)


def test_the_sample_store_is_capped(scenes):
    stored = summary(brfkit.train(scenes, quick(samples__megabytes=1)))
    assert stored["positives"] == stored["negatives"] < 300


def test_folds_keep_neighbours_together_and_never_overlap():
    _, prepared = job_and_scenes(generated_scenes(40, objects=1), quick(validation__share=0.2))
    folds, can_spare_them = folds_to_validate(prepared)
    fold_of = np.array([scene.fold for scene in prepared])
    assert not can_spare_them
    assert [(fold_of == fold).sum() for fold in folds] == [8] * 5
    assert np.ptp(fold_of.reshape(10, 4), axis=1).max() == 0


@pytest.mark.parametrize("seed", range(5))
def test_a_rare_label_is_spread_over_the_folds(seed):
    labels = [["rare", "common"]] * 3 + [["common", "common"]] * 57
    data = Dataset.from_arrays([np.zeros((50, 50), "u1")] * 60, [[[0, 0, 9, 9]] * 2] * 60, labels)
    runs = runs_of_neighbours(data, [[index] for index in range(60)], 5)
    folds = assign_folds(data, runs, 5, np.random.default_rng(seed))
    assert len(set(folds[:3])) == 3
    assert set(folds) == set(range(5))


def test_validation_counts_objects_that_are_too_small_to_learn(scenes):
    specks = [
        Example(e.image, e.size, np.vstack([e.boxes, [0, 0, 3, 3]]), [*e.labels, "face"])
        for e in scenes
    ]
    trained = summary(brfkit.train(Dataset.of(specks), quick(booster__learners=50)))
    assert (trained["objects"], trained["out_of_reach"]) == (60, 20)
    assert trained["validation"]["objects"] == 60
    assert 0.55 < trained["validation"]["recall"] <= 2 / 3
    assert trained["validation"]["ap"] <= 2 / 3


def test_validation_sees_boxes_after_their_regression(scenes):
    def held_out_boxes(regression):
        spec = quick(booster__learners=20, window__regression=regression, scan__voting=False)
        run, geometries = run_and_geometries(scenes, spec)
        return np.vstack([t.found.boxes for t in train_label(run, "face", geometries).trials])

    def spread_of_shapes(boxes):
        return np.ptp((boxes[:, 2] - boxes[:, 0]) / (boxes[:, 3] - boxes[:, 1]))

    assert spread_of_shapes(held_out_boxes(False)) < 1e-6 < spread_of_shapes(held_out_boxes(True))


def test_a_fold_takes_its_samples_and_mosaics_with_it():
    # Each fold's images have one tone of their own, which the brightness plane shows.
    def flat(fold, size, boxes):
        pyramid = Pyramid(np.full((1, *size), 50 * fold + 20, np.uint8))
        return Scene(lambda: pyramid, size, np.reshape(boxes, (-1, 4)), np.empty((0, 4)), fold=fold)

    job, _ = job_and_scenes(generated_scenes(4), quick(samples__degraded=0))
    scenes = [flat(fold, (150, 150), [[40.0, 40, 80, 80]]) for fold in range(3)]
    scenes += [flat(fold, (40, 40), []) for fold in range(3)]
    rng = np.random.default_rng(0)
    trainer = Trainer(job, scenes, cut_positives(scenes, job, rng).samples, rng)
    trainer.draw_negatives()
    rest = trainer.without(1, rng)
    drawn = rest.task().draw(None, 200)
    for samples in rest.positives, rest.negatives, drawn:
        assert np.unique(samples.values[BRIGHTNESS]).tolist() == [20, 120]


def test_boxes_fit_objects_of_varied_shape():
    def bars(seed):
        rng, examples = np.random.default_rng(seed), []
        for _ in range(40):
            image = rng.normal(90, 12, (130, 130)).astype(np.uint8)
            (left, top), (width, height) = rng.integers(20, 50, 2), rng.integers(34, 58, 2)
            image[top : top + height, left : left + width] += 80
            box = [left, top, left + width, top + height]
            examples.append(brfkit.Example(image, image.shape, [box], ["bar"]))
        return brfkit.Dataset(examples, ["bar"])

    def mean_overlap(regression):
        detector = brfkit.train(bars(0), quick(window__regression=regression))
        return np.mean([iou(detector.detect(e.image, 0).boxes[:1], e.boxes) for e in bars(1)])

    assert mean_overlap(False) < 0.88 < 0.9 < mean_overlap(True)


def test_degrading_changes_only_the_brightness_of_its_share():
    rng = np.random.default_rng(0)
    originals = rng.integers(60, 200, (400, 3, 12, 9), dtype=np.uint8)
    patches = originals.copy()
    degrade(patches, 0.25, rng)
    changed = (patches != originals).any(axis=(2, 3))
    assert not changed[:, 1:].any()
    assert 75 < changed[:, 0].sum() < 125
    likeness = [
        np.corrcoef(a[0].flat, b[0].flat)[0, 1] for a, b in zip(patches, originals, strict=True)
    ]
    assert min(likeness) > 0.2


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
    assert summary(detector)["out_of_reach"] == 1
    assert detector.views[0].min_size > 18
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
    examples = [Example(c, c.shape[:2], [0, 0, *c.shape[1::-1]], ["face"]) for c in crops]
    data = Dataset.of(examples) + generated_scenes(10, seed=9, objects=0)
    assert choose_geometries(data, ["face"], quick())[0].frame.window.channels == 1


def test_boxes_in_the_wrong_form_are_refused():
    image = np.zeros((100, 100), np.uint8)
    with pytest.raises(brfkit.DataError, match="x, y, width, height"):
        Dataset.from_arrays([image] * 3, [[[50, 50, 20, 20]]] * 3)
    data = Dataset.from_arrays([image], [[[5, 5, 5, 9], [0, 0, 9, 9]]])
    assert (data.counts(), len(data.problems)) == ({"object": 1}, 1)


def test_a_box_that_fills_its_image_makes_a_crop():
    boxes = [[0, 0, 30, 20]], [[1, 1, 29, 19]], [[-2, 0, 31, 20]], [[3, 0, 30, 20]], []
    data = brfkit.Dataset.from_arrays([np.zeros((20, 30), np.uint8)] * 5, boxes)
    assert [example.is_crop for example in data] == [True, True, True, False, False]


@pytest.mark.parametrize("crop_count", [1, 2])
def test_one_scene_and_a_crop_or_two(scenes, crop_count):
    (scene,) = generated_scenes(1, size=(240, 320), objects=3)
    crops = [Example(c, c.shape, [0, 0, *c.shape[::-1]], ["face"]) for c in crops_of(scenes)]
    detector = brfkit.train(brfkit.Dataset([scene, *crops[:crop_count]], ["face"]), QUICK)
    assert iou(detector.detect(scene.image).boxes, scene.boxes).max(axis=0).min() > 0.5


def test_a_muddled_validation_still_passes_objects():
    totals = np.linspace(400, 0, 40)
    outcomes = np.where(np.isin(np.arange(40), (9, 12)), 0, FALSE_ALARM)
    calibration, figures = calibrate(HeldOut(totals, outcomes, 2, 1), quick().validation)
    assert figures["recall"] >= 0.5
    assert calibration.scores(totals[-1]) < calibration.threshold
