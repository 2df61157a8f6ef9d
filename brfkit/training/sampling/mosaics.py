"""Scenes made of tiles, for what crops and window-sized negatives cannot show alone.

A negative the size of the window offers nothing to scan, and a crop never shows the parts of an
object that must not be taken for the whole. Tiled together, they give both.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import partial

import numpy as np

from brfkit.runtime.pyramid import Pyramid
from brfkit.support.arrays import Rng
from brfkit.training.geometry import Geometry
from brfkit.training.sampling.scenes import Crop, Scene
from brfkit.training.sampling.warp import Pose, cut_patch

_ROWS, _COLUMNS = 5, 4
"""Tiles in a mosaic: enough that a scan is worth its overhead, and that windows straddle tiles."""
_OBJECT_SHARE = 0.15
"""The share of the tiles that are crops. It is low, so that most crops have background around."""
_TILE_SCALE = 1.4
"""Tiles are this much larger than the smallest object sought, so that windows fit inside them."""
_COUNTS = 40, 200
"""The least and the most mosaics to make at a time: enough to mine from, in a bounded time."""


def scenes_to_mine(scenes: Sequence[Scene], geometry: Geometry, rng: Rng) -> list[Scene]:
    """The scenes that are worth scanning alone, and mosaics of the crops and small negatives."""
    whole = [s for s in scenes if not (isinstance(s, Crop) or _is_tile(s, geometry))]
    crops = [scene for scene in scenes if isinstance(scene, Crop) and len(scene.objects)]
    return whole + _mosaics(scenes, crops, geometry, rng)


def scenes_to_validate(scenes: Sequence[Scene], geometry: Geometry, rng: Rng) -> list[Scene]:
    """The scenes that can show a miss or a false alarm, with small negatives tiled together."""
    telling = [scene for scene in scenes if len(scene.objects) or scene.background_megapixels]
    whole = [scene for scene in telling if not _is_tile(scene, geometry)]
    return whole + _mosaics(scenes, [], geometry, rng)


def _is_tile(scene: Scene, geometry: Geometry) -> bool:
    """Whether this is an empty image that is too small to be worth scanning alone."""
    height, width = _tile_shape(geometry)
    return scene.is_empty and (scene.size[0] < 2 * height or scene.size[1] < 2 * width)


def _mosaics(
    scenes: Sequence[Scene], objects: Sequence[Scene], geometry: Geometry, rng: Rng
) -> list[Scene]:
    """New random mosaics of the empty scenes, with the crops in `objects`. There may be none."""
    small = [scene for scene in scenes if _is_tile(scene, geometry)]
    fillers = small or [scene for scene in scenes if scene.is_empty]
    if not fillers or not (small or objects):
        return []
    height, width = _tile_shape(geometry)
    count = int(np.clip(8 * len(small) / (_ROWS * _COLUMNS), *_COUNTS))
    # A mosaic's background comes from one fold, so that its samples can be held out with that.
    by_fold: dict[int, list[Scene]] = defaultdict(list)
    for filler in fillers:
        by_fold[filler.fold].append(filler)
    made = []
    for fold in rng.choice([filler.fold for filler in fillers], count).tolist():
        tiles, boxes = [], []
        for index, (share, pick, *draws) in enumerate(rng.random((_ROWS * _COLUMNS, 6)).tolist()):
            if objects and share < _OBJECT_SHARE:
                crop = objects[int(pick * len(objects))]
                tall, wide = crop.size
                tiles.append((crop, Pose(wide / 2, tall / 2, wide / width, tall / height)))
                top, left = index // _COLUMNS * height, index % _COLUMNS * width
                boxes.append([left, top, left + width, top + height])
            else:
                filler = by_fold[fold][int(pick * len(by_fold[fold]))]
                tiles.append((filler, _somewhere_in(filler, height, width, draws)))
        draw = partial(_draw, tiles, (geometry.frame.window.channels, height, width))
        corners = np.array(boxes, float).reshape(-1, 4)
        made.append(
            Scene(draw, (_ROWS * height, _COLUMNS * width), corners, corners[:0], fold=fold)
        )
    return made


def _tile_shape(geometry: Geometry) -> tuple[int, int]:
    window = geometry.frame.window
    scale = _TILE_SCALE * geometry.min_size / window.box_side
    return math.ceil(window.box_height * scale), math.ceil(window.box_width * scale)


def _somewhere_in(scene: Scene, height: int, width: int, draws: list[float]) -> Pose:
    zoom, across, down, side = draws
    tall, wide = scene.size
    shrink = min(tall / height, wide / width, 3) * (0.75 + 0.25 * zoom)
    x = width * shrink / 2 + across * (wide - width * shrink)
    y = height * shrink / 2 + down * (tall - height * shrink)
    return Pose(x, y, shrink if side < 0.5 else -shrink, shrink)


def _draw(tiles: list[tuple[Scene, Pose]], shape: tuple[int, int, int]) -> Pyramid:
    patches = [cut_patch(scene.pyramid(), pose, shape, reflect=True) for scene, pose in tiles]
    grid = np.reshape(patches, (_ROWS, _COLUMNS, *shape)).transpose(2, 0, 3, 1, 4)
    return Pyramid(grid.reshape(shape[0], _ROWS * shape[1], _COLUMNS * shape[2]))
