"""Positive samples: each object as the scanner might meet it."""

import math
import os
from collections.abc import Sequence

import numpy as np

from brfkit.arrays import Array, Bytes, Rng
from brfkit.boxes import areas, centres
from brfkit.parallel import ordered_map
from brfkit.progress import Progress
from brfkit.spec import Spec
from brfkit.training.samples import Samples
from brfkit.training.scenes import Scene
from brfkit.training.warp import Pose, cut_patch
from brfkit.training.window_choice import Geometry

_TURN = math.radians(float(os.environ.get("TURN", 4)))
_STRETCH = float(os.environ.get("STR", 0.03))
"""Standard deviations of the jitter in angle, and in the logarithm of each side."""
GREY_SHARE = float(os.environ.get("GREY", 0.2))
_LIGHT = float(os.environ.get("LIGHT", 0))
_MOST_COPIES = 200
_OBJECTS_AT_ONCE = 64


def cut_positives(
    scenes: Sequence[Scene],
    geometry: Geometry,
    spec: Spec,
    limit: int,
    rng: Rng,
    threads: int,
    progress: Progress,
) -> tuple[Samples, Array]:
    """At most `limit` samples, and for each the index of the scene that it came from."""
    settings, frame = spec.samples, geometry.frame
    owners = np.repeat(np.arange(len(scenes)), [len(scene.objects) for scene in scenes])
    boxes = np.concatenate([scene.objects for scene in scenes])
    copies = min(math.ceil(settings.positives / len(boxes)), _MOST_COPIES) if settings.jitter else 1
    copies += copies % 2 * settings.mirror
    chosen = np.arange(len(boxes) * copies)
    if len(chosen) > limit:
        chosen = np.sort(rng.choice(chosen, limit, replace=False))
    owners, boxes, count = owners[chosen // copies], boxes[chosen // copies], len(chosen)

    middles, angles = centres(boxes), np.zeros(count)
    shrinks = np.repeat(geometry.shrinks(boxes)[:, None], 2, axis=1)
    if settings.jitter:
        # The scanner is up to half a cell and half a level away from any object.
        middles += rng.uniform(-0.5, 0.5, (count, 2)) * frame.window.cell * shrinks
        shrinks *= 2 ** (rng.uniform(-0.5, 0.5, (count, 1)) / spec.scan.levels_per_octave)
        shrinks *= np.exp(rng.normal(0, _STRETCH, (count, 1)) * (1, -1))
        elongation = max(frame.window.rows, frame.window.columns) / min(frame.window.rows, frame.window.columns)
        angles = rng.normal(0, _TURN / math.sqrt(elongation), count)
    if settings.mirror:
        shrinks[chosen % 2 == 1, 0] *= -1
    grey = rng.random(count) < GREY_SHARE
    lights = np.exp(rng.normal(0, _LIGHT, (count, 2)))
    poses = np.column_stack([middles, shrinks, angles])
    # Around a tight image, a mirrored surround looks real where a repeated edge would not.
    tight = areas(boxes) * 3 > np.array([scene.megapixels * 1e6 for scene in scenes])[owners]

    def cut(rows: Array) -> list[Bytes]:
        patches, current = [], -1
        for row in rows.tolist():
            if owners[row] != current:
                current = owners[row]
                pyramid = scenes[current].pyramid()
            pose = Pose(*poses[row].tolist())
            patches.append(cut_patch(pyramid, pose, frame.patch_shape, bool(tight[row])))
            if grey[row]:
                patches[-1][1:] = 128
            if _LIGHT:
                g, c = lights[row]
                patches[-1][0] = (255 * c * np.linspace(0, 1, 256) ** g).clip(0, 255).astype(np.uint8)[patches[-1][0]]
        return patches

    scene_starts = np.flatnonzero(np.diff(owners)) + 1
    jobs = np.split(np.arange(count), scene_starts[np.diff(scene_starts // _OBJECTS_AT_ONCE, prepend=0) > 0])
    batches = progress.track(ordered_map(cut, jobs, threads), "Cutting objects", len(jobs))
    patches = (patch for batch in batches for patch in batch)
    return Samples.from_patches(frame, patches, count), owners
