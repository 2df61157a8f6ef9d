"""Fitting a box regression to the positives, whose true boxes are known."""

import math
from collections.abc import Sequence

import numpy as np

from brfkit.model.box_regression import MOST_SHIFT, BoxRegression
from brfkit.model.frame import Frame
from brfkit.support.arrays import Floats, Mask, Rng
from brfkit.training.sampling.positives import Positives

_PROBES, _SAMPLES = 512, 8000
_PENALTIES = 0.03, 0.1, 0.3, 1, 3, 10, 100
"""In mean variances of a probe. Each edge gets the one that does best on held-out halves."""


def fit_boxes(
    positives: Positives, frame: Frame, folds: Sequence[int], rng: Rng
) -> list[BoxRegression]:
    """Ridge regressions on random probes: one on all the positives, then one without each fold.

    They share their probes, scaling and penalties, so that the further ones cost little.
    """
    probes = frame.feature.probes(frame.window, _PROBES, rng).astype(np.int16)
    used = np.arange(len(positives.samples)) % math.ceil(len(positives.samples) / _SAMPLES) == 0
    samples = positives.samples.select(used)
    # A box of a stray shape must not pull further than an edge can move.
    shifts = positives.shifts[used].clip(-MOST_SHIFT, MOST_SHIFT)
    responses = samples.responses(probes).T.astype(np.float64)
    means, spreads = responses.mean(axis=0), responses.std(axis=0)
    spreads = spreads + 0.5 * spreads.mean() + 1e-30
    design, targets = (responses - means) / spreads, shifts - shifts.mean(axis=0)
    gram, moments = design.T @ design, design.T @ targets
    penalties = np.multiply(_PENALTIES, max(np.trace(gram) / len(gram), 1))

    def normal_equations_without(rows: Mask) -> tuple[Floats, Floats]:
        own = design[rows]
        return gram - own.T @ own, moments - own.T @ targets[rows]

    errors = np.zeros((len(penalties), 4))
    for half in samples.folds % 2 == 0, samples.folds % 2 == 1:
        fitted = _solve_for_each(*normal_equations_without(half), penalties)
        errors += np.abs(design[half] @ fitted - targets[half]).sum(axis=1)
    chosen = penalties[errors.argmin(axis=0)]

    def regression_without(rows: Mask) -> BoxRegression:
        slopes = _solve(*normal_equations_without(rows), chosen) / spreads[:, None]
        coefficients = np.vstack([slopes, shifts.mean(axis=0) - means @ slopes])
        return BoxRegression(probes, coefficients.astype(np.float32))

    left_out = [np.zeros(len(samples), bool), *(samples.folds == fold for fold in folds)]
    return [regression_without(rows) for rows in left_out]


def _solve_for_each(gram: Floats, moments: Floats, penalties: Floats) -> Floats:
    """(penalties, probes, 4): the slopes of all four edges under each penalty."""
    strengths, axes = np.linalg.eigh(gram)
    return np.asarray(axes @ (axes.T @ moments / (strengths + penalties[:, None])[..., None]))


def _solve(gram: Floats, moments: Floats, penalties: Floats) -> Floats:
    """(probes, 4): the slopes of each edge under its own penalty."""
    slopes = np.empty_like(moments)
    for penalty in np.unique(penalties):
        edges = penalties == penalty
        slopes[:, edges] = np.linalg.solve(gram + penalty * np.eye(len(gram)), moments[:, edges])
    return slopes
