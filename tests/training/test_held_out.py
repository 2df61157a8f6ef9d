"""Whatever validates on a fold has learnt nothing from that fold."""

import attrs
import numpy as np
import pytest

import brfkit
from brfkit.support.progress import Progress
from brfkit.testing import generated_scenes
from brfkit.training import labels
from brfkit.training.bootstrapping.trainer import Trainer
from brfkit.training.box_fitting import fit_boxes
from brfkit.training.calibration import folds
from brfkit.training.run import Run
from brfkit.training.sampling.image_store import ImageStore
from brfkit.training.sampling.positives import Positives
from brfkit.training.window_choice import choose_geometries
from tests.helpers import QUICK
from tests.training.points import task_of

SPEC = QUICK | {"booster": {"learners": 10}, "samples": {"positives": 100, "negatives": 100}}


@pytest.fixture
def folds_learnt(monkeypatch):
    """For each cascade that is fitted, the folds that its samples came from."""
    learnt, fit = {}, Trainer.fit

    def spy(trainer, effort=1.0):
        cascade = fit(trainer, effort)
        learnt[cascade] = {*trainer.positives.folds.tolist(), *trainer.negatives.folds.tolist()}
        return cascade

    monkeypatch.setattr(Trainer, "fit", spy)
    return learnt


@pytest.mark.parametrize("bootstrap", ["full-retrain", "none"])
@pytest.mark.parametrize("has_plenty", [False, True], ids=["in turn", "permanent hold-out"])
def test_a_fold_is_scanned_by_a_cascade_that_was_fitted_without_it(
    has_plenty, bootstrap, folds_learnt, monkeypatch
):
    data, spec = generated_scenes(8), brfkit.load_spec(SPEC, {"bootstrap.name": bootstrap})
    geometries = choose_geometries(data, data.labels, spec)
    run = Run.start(spec, ImageStore.for_views(data, geometries, 4), 0, 1, Progress())
    scans, try_out = [], labels.try_out

    def spy(detector, scenes, job):
        scans.append(({scene.fold for scene in scenes}, folds_learnt[detector.views[0].cascade]))
        return try_out(detector, scenes, job)

    monkeypatch.setattr(labels, "try_out", spy)
    monkeypatch.setattr(folds, "_is_plenty", lambda *_: has_plenty)
    trained = labels.train_label(run, "face", geometries)
    assert scans == [({0}, {1}), ({1}, {0})][: 1 if has_plenty else 2]
    assert folds_learnt[trained.views[0].cascade] == ({1} if has_plenty else {0, 1})


def test_a_box_regression_without_a_fold_knows_nothing_of_its_boxes():
    # The second coordinate gives the fold away, and only fold 1 has boxes that need a shift.
    fold_of = np.arange(200) % 2
    noise = np.random.default_rng(0).integers(256, size=200)
    task = task_of(np.column_stack([noise, 200 * fold_of]), [[0, 0]], None)
    samples = attrs.evolve(task.positives, folds=fold_of)
    shifts = 0.2 * np.outer(fold_of, np.ones(4))

    def predicted(regression):
        slopes, constant = regression.coefficients[:-1], regression.coefficients[-1]
        return (samples.responses(regression.probes).T @ slopes + constant)[fold_of == 1]

    whole, without = fit_boxes(Positives(samples, shifts, 0), task.frame, [1], task.rng)
    assert predicted(whole) == pytest.approx(0.2, abs=0.01)
    assert predicted(without) == pytest.approx(0, abs=0.01)
