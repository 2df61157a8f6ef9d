"""Which samples training cuts, mines and keeps, and the options that govern that."""

import attrs
import numpy as np
import pytest

import brfkit
from brfkit.support.progress import Progress
from brfkit.testing import generated_scenes
from brfkit.training.bootstrapping.trainer import Trainer
from brfkit.training.run import Run
from brfkit.training.sampling import positives
from brfkit.training.sampling.image_store import ImageStore
from brfkit.training.sampling.mining import Mined, Wanted, mine
from brfkit.training.sampling.scenes import scenes_by_view
from brfkit.training.sampling.warp import Pose
from brfkit.training.window_choice import choose_geometries
from tests.helpers import QUICK


def jobs_and_scenes(data, *overrides):
    spec = brfkit.load_spec(QUICK, ["samples.positives=200", "samples.degraded=0", *overrides])
    geometries = choose_geometries(data, data.labels, spec)
    run = Run.start(spec, ImageStore.for_views(data, geometries, 4), 0, 1, Progress())
    scenes = run.scenes(data.labels)
    return run.jobs("object", geometries, scenes), scenes


def new_trainer(job, scenes):
    rng = np.random.default_rng(0)
    trainer = Trainer(job, scenes, positives.cut_positives(scenes, job, rng).samples, rng)
    trainer.draw_negatives()
    return trainer


def poses_cut(monkeypatch, data, *overrides):
    """The pose of each positive patch, and the shifts of its box."""
    (job,), scenes = jobs_and_scenes(data, *overrides)
    poses, fill_patches = [], positives.fill_patches

    def spy(octaves, rows, *rest):
        poses.extend(Pose(*row) for row in rows)
        fill_patches(octaves, rows, *rest)

    monkeypatch.setattr(positives, "fill_patches", spy)
    return poses, positives.cut_positives(scenes, job, np.random.default_rng(0)).shifts


@pytest.mark.parametrize(
    ("label", "mirror", "share"), [("face", "false", 0), ("left", "true", 0.5)]
)
def test_the_mirror_option_overrules_what_the_objects_suggest(label, mirror, share, monkeypatch):
    poses, _ = poses_cut(monkeypatch, generated_scenes(6, 0, [label]), f"samples.mirror={mirror}")
    assert np.mean([pose.shrink_x < 0 for pose in poses]) == share


@pytest.mark.parametrize("degrees", [0, 20])
def test_the_turn_option_is_the_spread_of_the_angles(degrees, monkeypatch):
    poses, _ = poses_cut(monkeypatch, generated_scenes(4), f"samples.turn={degrees}")
    assert np.degrees(np.std([pose.angle for pose in poses])) == pytest.approx(degrees, rel=0.2)


def test_a_mirrored_positive_has_its_box_shifted_the_other_way(monkeypatch):
    data = generated_scenes(1, objects=1)
    poses, shifts = poses_cut(monkeypatch, data, "samples.mirror=true")
    middle = data.examples[0].boxes[0, ::2].mean()
    lies_to_the_right = [(middle > pose.x) != (pose.shrink_x < 0) for pose in poses]
    assert (shifts[:, 0] + shifts[:, 2] > 0).tolist() == lies_to_the_right


def test_the_objects_of_one_view_are_ignore_regions_to_the_other():
    wide, tall = [0, 0, 90, 30], [100, 0, 130, 90]
    data = brfkit.Dataset.from_arrays([np.zeros((99, 140), np.uint8)], [[wide, tall]])
    jobs, scenes = jobs_and_scenes(data, "window.views=2")
    by_view = scenes_by_view(scenes, [job.geometry for job in jobs])
    seen = sorted((own.objects.tolist(), own.ignored.tolist()) for (own,) in by_view)
    assert seen == [([wide], [tall]), ([tall], [wide])]


def test_mining_prefers_the_highest_raw_scores():
    (job,), scenes = jobs_and_scenes(generated_scenes(4), "booster.learners=4")
    trainer = new_trainer(job, scenes)
    cascade = trainer.fit()
    cascade = attrs.evolve(cascade, floors=np.full(len(cascade), -np.inf))
    fair = mine(scenes, Wanted(cascade, 200), job, trainer.rng).negatives.totals(cascade)
    hardest = trainer.mine(cascade, share=0.1).negatives.totals(cascade)
    assert np.median(hardest) >= np.percentile(fair, 90) > np.median(fair)


def test_every_round_of_mining_adds_to_the_stored_negatives():
    (job,), scenes = jobs_and_scenes(generated_scenes(4), "booster.learners=10")
    trainer = new_trainer(job, scenes)
    job.spec.bootstrap.train(trainer)
    found = [mining["negatives"] for mining in trainer.minings]
    assert len(found) == 1 + job.spec.bootstrap.rounds
    assert min(found) > 0
    assert len(trainer.negatives) == sum(found)


def test_the_oldest_samples_make_way_for_new_ones():
    (job,), scenes = jobs_and_scenes(generated_scenes(4), "samples.megabytes=1")
    trainer = new_trainer(job, scenes)
    old, new = trainer.negatives, trainer.positives.select(np.arange(30))
    trainer.keep(Mined.of_negatives(new))
    expected = np.concatenate([old.values, new.values], axis=-1)[..., -job.capacity :]
    assert len(old) + len(new) > job.capacity
    np.testing.assert_array_equal(trainer.negatives.values, expected)


def test_the_efforts_of_a_job_and_of_a_fit_multiply():
    (job,), scenes = jobs_and_scenes(generated_scenes(4), "booster.learners=32")
    assert len(new_trainer(attrs.evolve(job, effort=0.25), scenes).fit(0.5)) == 4
