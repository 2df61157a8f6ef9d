"""The loss by which a verifier's network learns."""

import math

import numpy as np

from brfkit.kernels.jit import inlined, kernel
from brfkit.model.verification import EDGE_OUTPUTS
from brfkit.support.arrays import Array
from brfkit.training.verifying.targets import NEAR_MISS

_WORTHLESS, _PERFECT = 0.35, 0.8
"""Between these IoUs, the target of an object's own class rises from 0 to 1."""
_BOX_WEIGHT, _CLASS_WEIGHT = 2.0, 0.5
"""Against 1 for each logit. A box's errors are small numbers, so they need the larger factor."""
_SMOOTH_BELOW = 0.1
"""Smaller errors in a box cost their square, and larger ones their size."""
_ON_OBJECT = 0.45
"""From this IoU, enough of an object shows to tell its class from the others."""


@inlined
def _overlap_after(shifts: Array, true_shifts: Array) -> float:
    """The IoU of the corrected box with the object, both given as shifts of the crop's edges."""
    across = 1 + min(shifts[2], true_shifts[2]) - max(shifts[0], true_shifts[0])
    down = 1 + min(shifts[3], true_shifts[3]) - max(shifts[1], true_shifts[1])
    shared = max(across, 0) * max(down, 0)
    area = abs((1 + shifts[2] - shifts[0]) * (1 + shifts[3] - shifts[1]))
    true_area = (1 + true_shifts[2] - true_shifts[0]) * (1 + true_shifts[3] - true_shifts[1])
    return float(shared / (area + true_area - shared))


@inlined
def _add_softmax_gradient(logits: Array, label: int, gradient: Array) -> None:
    top, total = logits[label], 0.0
    for logit in logits:
        top = max(top, logit)
    for logit in logits:
        total += math.exp(logit - top)
    for other, logit in enumerate(logits):
        gradient[other] += _CLASS_WEIGHT * (math.exp(logit - top) / total - (other == label))


@kernel
def fill_gradients(outputs: Array, targets: Array, classes: int, gradients: Array) -> None:
    """The gradients of three losses, for outputs (n, outputs) and n TARGET records.

    Each logit has a cross-entropy, whose target rises with the mean of the box's IoU before and
    after correction, so that the best box ranks first. On an object, the logits also have a softmax
    cross-entropy, which parts look-alike classes. The other outputs have a smooth L1 loss.
    """
    for index, target in enumerate(targets):
        logits, values, gradient = (
            outputs[index, :classes],
            outputs[index, classes:],
            gradients[index],
        )
        is_near, overlap = target.overlap > NEAR_MISS, float(target.overlap)
        if is_near:
            overlap = (overlap + _overlap_after(values, target.values)) / 2
        quality = min(max((overlap - _WORTHLESS) / (_PERFECT - _WORTHLESS), 0.0), 1.0)
        for label, logit in enumerate(logits):
            chance = 1 / (1 + math.exp(-min(max(logit, -30.0), 30.0)))
            gradient[label] = chance - quality * (label == target.label)
        if target.overlap > _ON_OBJECT:
            _add_softmax_gradient(logits, target.label, gradient)
        for output, value in enumerate(values):
            slope = min(max((value - target.values[output]) / _SMOOTH_BELOW, -1.0), 1.0)
            weight = _BOX_WEIGHT if output < EDGE_OUTPUTS else target.angle_weight
            gradient[classes + output] = is_near * weight * slope
        for output in range(len(gradient)):
            gradient[output] *= target.weight


def loss_gradients(classes: int, outputs: Array, targets: Array) -> Array:
    gradients = np.empty(outputs.shape, outputs.dtype)
    fill_gradients(np.ascontiguousarray(outputs), targets, classes, gradients)
    return gradients
