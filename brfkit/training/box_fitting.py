"""Fitting a box regression to the positives, whose true boxes are known."""

import math
from collections.abc import Sequence

import numpy as np

from brfkit.model.box_regression import MOST_SHIFT, BoxRegression
from brfkit.model.frame import Frame
from brfkit.support.arrays import Mask, Rng
from brfkit.training.sampling.positives import Positives

_PROBES, _SAMPLES = 512, 8000
"""Every surviving window reads these probes, and fitting takes samples times probes squared."""
_PENALTY = 1.0
"""The ridge penalty, in mean squared lengths of a probe's column. On classes of 13 to 900 objects,
held-out edges were within 3% as accurate as with the best penalty for each edge."""


def fit_boxes(
    positives: Positives, frame: Frame, folds: Sequence[int], rng: Rng
) -> list[BoxRegression]:
    """Ridge regressions on random probes: one on all the positives, then one without each fold.

    They share their probes, scaling and penalty, so that the further ones cost little.
    """
    probes = frame.feature.probes(frame.window, _PROBES, rng).astype(np.int16)
    used = np.arange(len(positives.samples)) % math.ceil(len(positives.samples) / _SAMPLES) == 0
    samples = positives.samples.select(used)
    # A box of an unusual shape must not pull further than an edge can move.
    shifts = positives.shifts[used].clip(-MOST_SHIFT, MOST_SHIFT)
    responses = samples.responses(probes).T.astype(np.float64)
    means, spreads = responses.mean(axis=0), responses.std(axis=0)
    # Probes that hardly vary are mostly noise, so they are not scaled up in full.
    spreads = spreads + 0.5 * spreads.mean() + 1e-30
    design, targets = (responses - means) / spreads, shifts - shifts.mean(axis=0)
    gram, moments = design.T @ design, design.T @ targets
    penalty = _PENALTY * max(np.trace(gram) / len(gram), 1) * np.eye(len(gram))

    def regression_without(rows: Mask) -> BoxRegression:
        # The normal equations of the other rows, about their own means.
        own, count = design[rows], max(int(np.count_nonzero(~rows)), 1)
        centre = -own.sum(axis=0) / count
        slopes = np.linalg.solve(
            gram - own.T @ own - count * np.outer(centre, centre) + penalty,
            moments - own.T @ targets[rows] - np.outer(centre, targets[~rows].sum(axis=0)),
        )
        slopes /= spreads[:, None]
        constant = shifts[~rows].sum(axis=0) / count - (means + centre * spreads) @ slopes
        coefficients = np.vstack([slopes, constant])
        return BoxRegression(probes, coefficients.astype(np.float32))

    left_out = [np.zeros(len(samples), bool), *(samples.folds == fold for fold in folds)]
    return [regression_without(rows) for rows in left_out]
