"""One look of the verifier: cut each candidate out, run a network, and take in what it says."""

import math
from typing import Any

import numpy as np

from brfkit.kernels.jit import bare_kernel, inlined, jitable
from brfkit.kernels.workspace import ALIGNMENT, claim, take
from brfkit.model.feature_kernel import feature_scratch_bytes, fill_planes
from brfkit.model.verification import ANGLE_OUTPUTS, EDGE_OUTPUTS
from brfkit.runtime.candidates import COUNT, NEXT_TASK, STOP, TASKS
from brfkit.runtime.layers import BATCH, run_layers, set_input
from brfkit.runtime.octaves import Octaves
from brfkit.runtime.packed_networks import Networks, PackedVerifier
from brfkit.runtime.patches import cut_patch, placement_around
from brfkit.support.arrays import Array, Bytes

MOST_INWARDS, MOST_OUTWARDS = 0.45, 2.0
"""How far a look can move an edge, in sides of the box. It keeps every box the right way round."""

LEAST_SIDE = 0.02
"""Of an oriented box, in diagonals of the upright one."""

MIRROR_NEGATES = 0, 2, 4, 9, 10
"""The outputs after the logits whose sign a mirror changes: x1, x2, x, sin 2t and cos t."""

_WITH_HEADING = ANGLE_OUTPUTS["heading"]


@jitable
def input_bytes(network: Any, feature: Any) -> int:
    """The memory of a patch, and the scratch memory that `patch_to_input` needs."""
    side = network.patch_size + 2 * network.margin
    needed = network.channels * side * side + network.plane_count * network.input_side**2
    if network.cell:
        needed += feature_scratch_bytes(feature, network.channels, side, side, network.cell)
    return int(needed + 2 * ALIGNMENT)


@jitable
def look_bytes(networks: Networks, feature: Any) -> int:
    """The scratch memory that `look` needs."""
    most = 0
    for network in networks.networks:
        batch = BATCH * (network.map_bytes + 4 * network.outputs + 8)
        most = max(most, batch + input_bytes(network, feature) + 3 * ALIGNMENT)
    return most


@jitable
def patch_to_input(network: Any, feature: Any, patch: Bytes, maps: Bytes, scratch: Bytes) -> None:
    planes = patch
    if network.cell:
        shape = network.plane_count, network.input_side, network.input_side
        planes, scratch = take(scratch, shape, np.uint8)
        fill_planes(feature, patch, network.cell, planes, scratch)
    set_input(planes, network.input_channels, maps)


@jitable
def size_code(length: float, steps: Array) -> int:
    code = 0
    for step in steps:
        code += step <= length
    return code


@inlined
def _mirror(values: Array) -> None:
    """Turn the outputs after the logits into those of the mirror image."""
    values[0], values[2] = values[2], values[0]
    for output in MIRROR_NEGATES:
        if output < len(values):
            values[output] = -values[output]


@inlined
def _correct_box(box: Any, shifts: Array) -> None:
    width, height = box.x2 - box.x1, box.y2 - box.y1
    box.x1 += width * min(max(np.float64(shifts[0]), -MOST_OUTWARDS), MOST_INWARDS)
    box.y1 += height * min(max(np.float64(shifts[1]), -MOST_OUTWARDS), MOST_INWARDS)
    box.x2 += width * min(max(np.float64(shifts[2]), -MOST_INWARDS), MOST_OUTWARDS)
    box.y2 += height * min(max(np.float64(shifts[3]), -MOST_INWARDS), MOST_OUTWARDS)


@inlined
def _orient_box(box: Any, outputs: Array) -> None:
    diagonal = math.sqrt((box.x2 - box.x1) ** 2 + (box.y2 - box.y1) ** 2)
    box.x = (box.x1 + box.x2) / 2 + diagonal * outputs[0]
    box.y = (box.y1 + box.y2) / 2 + diagonal * outputs[1]
    box.length = diagonal * max(np.float64(outputs[2]), LEAST_SIDE)
    box.breadth = diagonal * max(np.float64(outputs[3]), LEAST_SIDE)
    # The half-angle formulas, which need no trigonometric function.
    double_cos, double_sin = np.float64(outputs[4]), np.float64(outputs[5])
    norm = math.sqrt(double_cos**2 + double_sin**2)
    unit_cos = min(max(double_cos / norm, -1.0), 1.0) if norm else 1.0
    cos, sin = math.sqrt((1 + unit_cos) / 2), math.sqrt((1 - unit_cos) / 2)
    sin = -sin if double_sin < 0 else sin
    if len(outputs) == _WITH_HEADING and cos * outputs[6] + sin * outputs[7] < 0:
        cos, sin = -cos, -sin
    box.cos, box.sin = cos, sin


@bare_kernel
def _take_in(
    outputs: Array,
    first: int,
    classes: int,
    angle_outputs: int,
    carry: float,
    least_reported: float,
    counters: Array,
    candidates: Array,
) -> None:
    """Correct the candidates from `first` on. Each takes its likeliest class.

    A second class whose score reaches `least_reported` is listed as a candidate of its own.
    """
    for index, row in enumerate(outputs):
        box, best, second = candidates[first + index], 0, -1
        for label in range(1, classes):
            if row[label] > row[best]:
                best, second = label, best
            elif second < 0 or row[label] > row[second]:
                second = label
        _correct_box(box, row[classes:])
        if angle_outputs:
            _orient_box(box, row[classes + EDGE_OUTPUTS : classes + EDGE_OUTPUTS + angle_outputs])
        carried = carry * box.score
        box.score, box.label = row[best] + carried, best
        if second >= 0 and row[second] + carried >= least_reported:
            place = claim(counters, COUNT, 1)
            if place < len(candidates):
                candidates[place] = box
                candidates[place].score, candidates[place].label = row[second] + carried, second


@jitable
def look(
    verifier: PackedVerifier,
    number: int,
    feature: Any,
    classes: int,
    octaves: Octaves,
    counters: Array,
    candidates: Array,
    scratch: Bytes,
) -> None:
    """Look at those of the first `counters[TASKS]` candidates that this thread claims."""
    networks, carry = verifier.networks, verifier.looks[number].carry
    network = networks.networks[verifier.looks[number].network]
    is_mirrored = verifier.looks[number].is_mirrored != 0
    least_reported = verifier.least_score if number + 1 == len(verifier.looks) else np.inf
    maps, scratch = take(scratch, BATCH * network.map_bytes, np.uint8)
    outputs, scratch = take(scratch, (BATCH, network.outputs), np.float32)
    codes, scratch = take(scratch, (BATCH, 2), np.int32)
    side = network.patch_size + 2 * network.margin
    patch, scratch = take(scratch, (network.channels, side, side), np.uint8)
    while not counters[STOP]:
        first = claim(counters, NEXT_TASK, BATCH)
        count = min(counters[TASKS] - first, BATCH)
        if count <= 0:
            break
        for index in range(count):
            box = candidates[first + index]
            placement = placement_around(box, network.patch_size, network.context, is_mirrored)
            cut_patch(octaves, placement, patch)
            patch_to_input(network, feature, patch, maps[index * network.map_bytes :], scratch)
            codes[index, 0] = size_code(box.x2 - box.x1, networks.size_steps)
            codes[index, 1] = size_code(box.y2 - box.y1, networks.size_steps)
        run_layers(network, networks, codes, maps, outputs)
        for index in range(count if is_mirrored else 0):
            _mirror(outputs[index, classes : classes + EDGE_OUTPUTS + verifier.angle_outputs])
        _take_in(
            outputs[:count],
            first,
            classes,
            verifier.angle_outputs,
            carry,
            least_reported,
            counters,
            candidates,
        )
