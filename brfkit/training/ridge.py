"""Fitting a box regression to the positives, whose true boxes are known."""

import math

import numpy as np
from threadpoolctl import threadpool_limits

from brfkit.model.box_regression import BoxRegression
from brfkit.model.frame import Frame
from brfkit.support.arrays import Floats, Rng
from brfkit.training.sampling.positives import Positives

_PROBES, _SAMPLES = 512, 8000
_PENALTIES = 0.03, 0.1, 0.3, 1, 3, 10, 100
"""In mean variances of a probe. Each edge gets the one that does best on held-out halves."""


# BLAS's own threads gain nothing at this size, and stall for seconds on a busy machine.
@threadpool_limits.wrap(1, "blas")  # type: ignore[untyped-decorator]
def fit_boxes(positives: Positives, frame: Frame, rng: Rng) -> BoxRegression:
    """Ridge regression on random probes."""
    probes = frame.feature.probes(frame.window, _PROBES, rng).astype(np.int16)
    used = np.arange(len(positives.samples)) % math.ceil(len(positives.samples) / _SAMPLES) == 0
    samples, shifts = positives.samples.select(used), positives.shifts[used]
    responses, folds = samples.responses(probes).T.astype(np.float64), samples.folds
    means, spreads = responses.mean(axis=0), responses.std(axis=0)
    spreads = spreads + 0.5 * spreads.mean() + 1e-30
    design, targets = (responses - means) / spreads, shifts - shifts.mean(axis=0)
    gram, moments = design.T @ design, design.T @ targets
    penalties = np.multiply(_PENALTIES, max(np.trace(gram) / len(gram), 1))

    def solutions(gram: Floats, moments: Floats) -> Floats:
        """(penalties, probes, 4)"""
        strengths, axes = np.linalg.eigh(gram)
        return np.asarray(axes @ (axes.T @ moments / (strengths + penalties[:, None])[..., None]))

    errors = np.zeros((len(penalties), 4))
    for half in folds % 2 == 0, folds % 2 == 1:
        own, wanted = design[half], targets[half]
        fitted = solutions(gram - own.T @ own, moments - own.T @ wanted)
        errors += np.abs(own @ fitted - wanted).sum(axis=1)
    slopes = solutions(gram, moments)[errors.argmin(axis=0), :, range(4)].T / spreads[:, None]
    coefficients = np.vstack([slopes, shifts.mean(axis=0) - means @ slopes])
    return BoxRegression(probes, coefficients.astype(np.float32))
