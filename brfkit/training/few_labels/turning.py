"""Quarter-turned copies of objects, for classes that have no upright."""

import math
from collections.abc import Sequence

import numpy as np

from brfkit.support.boxes import centres, sides
from brfkit.training.sampling.scenes import Scene, Turned


def with_turned(scenes: Sequence[Scene]) -> list[Scene]:
    """The scenes, and for each that has objects, three more that show them turned."""
    turned: list[Scene] = []
    for scene in scenes:
        middles, halves = centres(scene.objects), sides(scene.objects) / 2
        for quarters in (1, 2, 3) if len(scene.objects) else ():
            reach = halves[:, ::-1] if quarters % 2 else halves
            boxes = np.hstack([middles - reach, middles + reach])
            angle = quarters * math.pi / 2
            turned.append(
                Turned(scene.pyramid, scene.size, boxes, boxes[:0], scene.fold, angle=angle)
            )
    return [*scenes, *turned]
