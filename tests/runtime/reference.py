"""A slow, obvious detector in plain NumPy, which the kernels must equal exactly."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from brfkit.features.hog import Hog
from brfkit.runtime.suppression import PART_SHARE, VOTE_OVERLAP


def pixels(image, channels):
    rgb = np.broadcast_to(image.reshape(*image.shape[:2], -1), (*image.shape[:2], 3)).astype(int)
    red, green, blue = rgb.transpose(2, 0, 1)
    brightness = (77 * red + 150 * green + 29 * blue + 128) >> 8
    planes = [brightness, (blue - brightness + 256) >> 1, (red - brightness + 256) >> 1]
    return np.array(planes[:channels])


def halve(image):
    channels, height, width = image.shape
    even = image[:, : height // 2 * 2, : width // 2 * 2].astype(int)
    return (even.reshape(channels, height // 2, 2, width // 2, 2).sum(axis=(2, 4)) + 2) // 4


def resample(image, ratio, top, left, height, width):
    image = image.astype(int)
    for start, count in (top, height), (left, width):
        last = image.shape[1] - 1
        source = np.clip((np.arange(start, start + count) + 0.5) * ratio - 0.5, 0, last)
        before = source.astype(int)
        share = np.rint((source - before) * 256).astype(int)[:, None]
        mixed = image[:, before] * (256 - share) + image[:, np.minimum(before + 1, last)] * share
        image = ((mixed + 128) // 256).transpose(0, 2, 1)
    return image


def hog_planes(image, cell):
    image = image.astype(int)
    dx = image[0, 1:-1, 2:] - image[0, 1:-1, :-2]
    dy = image[0, 2:, 1:-1] - image[0, :-2, 1:-1]
    votes = [
        *(dx - abs(dy), np.minimum(dx, dy), dy - abs(dx), np.minimum(-dx, dy)),
        *(-dx - abs(dy), np.minimum(-dx, -dy), -dy - abs(dx), np.minimum(dx, -dy)),
    ]
    votes = [*np.maximum(votes, 0), np.maximum(abs(dx), abs(dy))]

    def cells(values):
        blocks = values.reshape(len(values) // cell, cell, -1, cell)
        return blocks.sum(axis=(1, 3)) * 4 // cell**2

    def blur(values, taps):
        return (sliding_window_view(values, (5, 5)) * np.outer(taps, taps)).sum(axis=(2, 3))

    wide, narrow = [1, 2, 2, 2, 1], [0, 1, 2, 1, 0]
    energy = (blur(cells(votes[-1]), wide) + 576).astype(np.float32)
    gain = (np.float32(2**25) / energy).astype(int)
    planes = [blur(cells(vote), narrow) * gain >> 16 for vote in votes]
    tones = [cells(channel[1:-1, 1:-1]) for channel in image]
    difference = tones[0][2:-2, 2:-2] * 16 - blur(tones[0], wide) // 4
    planes.append(128 + np.sign(difference) * (abs(difference) * gain >> 17))
    return np.clip(planes + [tone[2:-2, 2:-2] // 4 for tone in tones], 0, 255)


def window_values(view, patch):
    """The planes of one window, and its gain."""
    feature, cell = view.frame.feature, view.frame.window.cell
    if isinstance(feature, Hog):
        return hog_planes(patch, cell), np.float32(1)
    integral = np.pad(patch[0].cumsum(axis=0).cumsum(axis=1), (1, cell - 1))
    planes = np.array([integral[y::cell, x::cell] for y in range(cell) for x in range(cell)])
    inner = patch[0, 1:-1, 1:-1]
    spread = inner.size * (inner**2).sum() - inner.sum() ** 2
    gain = np.float32(1 / math.sqrt(spread)) if spread else np.float32(0)
    return planes, gain if inner.size * float(gain) < feature.gain_limit else np.float32(0)


def respond(probe, planes, gain):
    total = sum(weight * int(planes[p, y, x]) for p, y, x, weight in probe.tolist())
    return np.float32(total) * gain


def box_shifts(regression, planes, gain):
    if regression is None:
        return np.zeros(4)
    responses = [float(respond(probe, planes, gain)) for probe in regression.probes]
    return np.clip(np.append(responses, 1) @ regression.coefficients, -0.3, 0.3)


def run_cascade(learners, planes, gain):
    """The window's total, or None if it is rejected; and the look-ups that it took."""
    total = stage_sum = lookups = 0
    if gain == 0:
        return None, 0
    for learner in learners:
        code = 0
        for bit, probe in enumerate(learner.split.probes):
            code += int(respond(probe, planes, gain) > learner.split.thresholds[bit]) << bit
        entry, lookups = learner.table[code].item(), lookups + 1
        total, stage_sum = total + entry, entry + (0 if learner.restart else stage_sum)
        if stage_sum < learner.floor:
            return None, lookups
    return total, lookups


def survivors(view, image, levels_per_octave, min_size, max_size):
    """(level, row, column, total, box) of each surviving window, every window cut out alone."""
    window, margin, learners = view.frame.window, view.frame.margin, list(view.cascade)
    octaves, (height, width) = [pixels(image, window.channels)], image.shape[:2]
    first, last = (
        round(math.log2(size / window.box_side) * levels_per_octave)
        for size in (min_size, max_size)
    )
    for level in range(first, last + 1):
        shrink, octave = 2 ** (level / levels_per_octave), max(level // levels_per_octave, 0)
        if window.box_height * shrink > 2 * height or window.box_width * shrink > 2 * width:
            return
        while len(octaves) <= octave:
            octaves.append(halve(octaves[-1]))
        rows = int(height / shrink / window.cell) - window.rows + window.overhang
        columns = int(width / shrink / window.cell) - window.columns + window.overhang
        for row in range(-window.overhang, rows + 1):
            for column in range(-window.overhang, columns + 1):
                top, left = row * window.cell, column * window.cell
                region = top - margin, left - margin, *view.frame.patch_shape[1:]
                patch = resample(octaves[octave], shrink / 2**octave, *region)
                values = window_values(view, patch)
                total, _ = run_cascade(learners, *values)
                if total is not None:
                    x, y = left + window.width / 2, top + window.height / 2
                    across, down = window.box_width / 2, window.box_height / 2
                    box = np.array([x - across, y - down, x + across, y + down])
                    box += box_shifts(view.regression, *values) * 2 * [across, down, across, down]
                    yield level, row, column, total, box * shrink


def suppress(boxes, totals, overlap):
    def area(box):
        return max(box[2] - box[0], 0) * max(box[3] - box[1], 0)

    def shared(a, b):
        return area([max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])])

    def overlaps(a, b, limit):
        return shared(a, b) > limit * (area(a) + area(b) - shared(a, b))

    boxes, kept, results = boxes.tolist(), [], []
    for index in sorted(range(len(boxes)), key=lambda index: -totals[index]):
        box = boxes[index]
        if any(overlaps(other, box, overlap) for other in kept):
            continue
        if not any(shared(box, other) > PART_SHARE * area(box) for other in kept):
            voters = [i for i, other in enumerate(boxes) if overlaps(box, other, VOTE_OVERLAP)]
            weights = np.maximum(totals[voters], 0) + 1
            results.append((index, np.average([boxes[i] for i in voters], axis=0, weights=weights)))
        kept.append(box)
    return results
