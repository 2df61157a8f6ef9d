"""A slow, obvious verifier in plain NumPy and OpenCV, which the pipeline must equal."""

import math

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from brfkit.model.layers import Pooling
from brfkit.runtime.suppression import PART_SHARE, VOTE_OVERLAP
from tests.runtime import reference


def cut_patch(pixels, centre, along, down, side):
    """Bilinear, with positions in 65536ths and weights in 256ths."""
    area, factor = abs(along[0] * down[1] - along[1] * down[0]), 1
    while area >= (1.5 * factor) ** 2 and min(pixels.shape[1:]) >= 2:
        pixels, factor = reference.halve(pixels), 2 * factor
    rows, columns = np.mgrid[:side, :side]
    taps = []
    for axis, length in enumerate(pixels.shape[:0:-1]):
        steps = [
            math.floor(np.clip(step[axis] / factor, -32, 32) * 65536) for step in (along, down)
        ]
        first = math.floor((centre[axis] / factor - 0.5) * 65536) - sum(steps) * (side - 1) // 2
        places = np.clip(first + columns * steps[0] + rows * steps[1], 0, (length - 1) * 65536)
        taps.append(
            (places // 65536, np.minimum(places // 65536 + 1, length - 1), places // 256 % 256)
        )
    (left, right, across), (top, bottom, lower) = taps
    above, below = (
        pixels[:, y, left] * (256 - across) + pixels[:, y, right] * across for y in (top, bottom)
    )
    return (above * (256 - lower) + below * lower + 32768) // 65536


def run_layers(layers, inputs, codes):
    """All maps, and last the real outputs."""
    maps = [inputs]
    for layer in layers:
        padded = np.pad(maps[layer.source], [(layer.padding,) * 2] * 2 + [(0, 0)])
        squares = sliding_window_view(padded, (layer.kernel,) * 2, axis=(0, 1))
        squares = squares[:: layer.stride, :: layer.stride]
        if isinstance(layer, Pooling):
            means = (squares.sum(axis=(3, 4)) + layer.kernel**2 // 2) // layer.kernel**2
            maps.append(squares.max(axis=(3, 4)) if layer.mode == "max" else means)
            continue
        sums = np.einsum("hwiyx,yxio->hwo", squares, layer.weights.astype(int))
        reals = (sums + layer.bias + codes @ layer.size_weights).astype(np.float32) * layer.scales
        if layer.addend >= 0:
            reals += maps[layer.addend].astype(np.float32) * np.float32(layer.addend_scale)
        maps.append(reals.clip(0, 127).astype(int))
    return [*maps, reals.ravel()]


def run_network(network, image, box, sign=1):
    patch, sides = network.patch, box[2:] - box[:2]
    steps, pixels = (
        np.diag((sign, 1) * sides * patch.context / patch.size),
        reference.pixels(image, patch.channels),
    )
    planes = cut_patch(pixels, (box[:2] + box[2:]) / 2, *steps, patch.size + 2 * patch.margin)
    if patch.feature:
        planes = reference.hog_planes(planes, patch.cell)
    codes = np.clip(np.floor(12 * np.log2(sides / 2)) + 1, 0, 127).astype(int)
    return run_layers(network.layers, planes.transpose(1, 2, 0) // 2, codes)[-1].astype(float)


def oriented(box, outputs, sign):
    """As OpenCV's rotated rectangles: centre, sides and degrees."""
    diagonal = np.hypot(*(box[2:] - box[:2]))
    angle = math.atan2(outputs[5], outputs[4]) / 2
    if len(outputs) == 8 and outputs[6:] @ (math.cos(angle), math.sin(angle)) < 0:
        angle += math.pi
    if sign < 0:
        angle = math.pi * (len(outputs) == 8) - angle
    centre = (box[:2] + box[2:]) / 2 + diagonal * outputs[:2] * (sign, 1)
    return centre, diagonal * np.maximum(outputs[2:4], 0.02), math.degrees(angle)


def shared_area(first, second):
    _, outline = cv2.rotatedRectangleIntersection(first, second)
    return 0 if outline is None else cv2.contourArea(cv2.convexHull(outline))


def _shares(first, second):
    """The IoU of two candidates, and the share of the second that lies in the first."""
    sides = np.minimum(first["box"][2:], second["box"][2:]) - np.maximum(
        first["box"][:2], second["box"][:2]
    )
    shared, areas = (
        sides.clip(0).prod(),
        [(own["box"][2:] - own["box"][:2]).prod() for own in (first, second)],
    )
    if shared and first.get("rectangle"):
        shared = shared_area(first["rectangle"], second["rectangle"])
        areas = [own["rectangle"][1].prod() for own in (first, second)]
    return shared / (sum(areas) - shared), shared / areas[1]


def _thinned(candidates, overlap, least_score):
    kept = []
    for own in sorted(candidates, key=lambda own: -own["score"]):
        if own["score"] >= least_score and all(_shares(other, own)[0] <= overlap for other in kept):
            kept.append(own)
    return kept


def detect(detector, image):
    """Every detection as a dict of `box`, `score`, `label` and `rectangle`, best first."""
    verification, classes = detector.verification, len(detector.labels)
    candidates = [
        {"box": box, "score": total}
        for view in detector.views
        for *_, total, box in reference.survivors(
            view, image, detector.scan.levels_per_octave, view.min_size, 1e4
        )
    ]
    for look in verification.looks:
        earlier, candidates = _thinned(candidates, look.overlap, look.least_score), []
        sign = -1 if look.is_mirrored else 1
        for own in earlier:
            outputs = run_network(look.network, image, own["box"], sign)
            shifts = np.clip(
                outputs[classes : classes + 4], [-2, -2, -0.45, -0.45], [0.45, 0.45, 2, 2]
            )
            if look.is_mirrored:
                shifts = np.array([-shifts[2], shifts[1], -shifts[0], shifts[3]])
            box = own["box"] + shifts * np.tile(own["box"][2:] - own["box"][:2], 2)
            rectangle = (
                oriented(box, outputs[classes + 4 :], sign)
                if verification.orientation != "none"
                else None
            )
            for rank, label in enumerate(np.argsort(-outputs[:classes], kind="stable")[:2]):
                score = outputs[label] + look.carry * own["score"]
                if not rank or (
                    look is verification.looks[-1] and score >= verification.least_score
                ):
                    candidates.append(
                        {"box": box, "score": score, "label": label, "rectangle": rectangle}
                    )
    found = []
    for label, calibration in enumerate(detector.calibrations):
        members = [own for own in candidates if own["label"] == label]
        overlap, penalty = detector.scan.overlap, verification.overlap_penalty
        limit = max(overlap, VOTE_OVERLAP) if penalty else overlap
        kept = _thinned(members, limit, verification.least_score)
        for rank, own in enumerate(kept):
            shares = np.reshape([_shares(other, own) for other in kept[:rank]], (-1, 2))
            is_overshadowed = (shares > (overlap, PART_SHARE)).any()
            if penalty or not is_overshadowed:
                voters = [o for o in members if o is own or _shares(own, o)[0] > VOTE_OVERLAP]
                scores = np.array([o["score"] for o in voters])
                weights = (scores + 7).clip(1) ** 4 if penalty else scores.clip(0) + 1
                box = np.average([o["box"] for o in voters], 0, weights)
                score = calibration.scores(own["score"] - penalty * is_overshadowed)
                found.append(own | {"box": box, "score": score})
    return sorted(found, key=lambda own: -own["score"])
