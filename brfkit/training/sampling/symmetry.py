"""Whether mirror images of the objects are objects too."""

import math
from collections.abc import Sequence

import numpy as np

from brfkit.support.boxes import centres, sides
from brfkit.training.sampling.scenes import Scene
from brfkit.training.sampling.warp import Pose, cut_patch

_OBJECTS, _SIDE = 100, 20
"""This many thumbnails of this side are enough to show which way objects face, and are quick."""
_ONE_HANDED = 0.9
"""The share of the objects that must agree. Chance gives about a half."""
_NOTICEABLE = 0.25
"""The mean object must differ from its mirror image by this share of its own contrast. Symmetric
objects whose boxes are drawn a little off centre stay below it."""


def is_one_handed(scenes: Sequence[Scene]) -> bool:
    """Whether nearly all objects differ from their mirror images in the same way, as arrows do.

    Symmetric objects, and ones that face either way, agree with the others only by chance.
    """
    objects = [(scene, row) for scene in scenes for row in range(len(scene.objects))]
    if not objects:
        return False
    thumbnails, current = [], None
    for scene, row in objects[:: math.ceil(len(objects) / _OBJECTS)]:
        if scene is not current:
            current, pyramid = scene, scene.pyramid()
        box = scene.objects[row : row + 1]
        pose = Pose(*centres(box)[0].tolist(), *(sides(box)[0] / _SIDE).tolist())
        thumbnails.append(cut_patch(pyramid, pose, (1, _SIDE, _SIDE), reflect=True)[0])
    brightness = np.array(thumbnails, float)
    # Edges show a shape that is sometimes dark on light and sometimes light on dark.
    for picture in brightness, np.hypot(*np.gradient(brightness, axis=(1, 2))):
        differences = (picture - picture[:, :, ::-1]).reshape(len(picture), -1)
        typical = picture.mean(axis=0)
        lopsidedness = np.linalg.norm(typical - typical[:, ::-1]) / (_SIDE * typical.std() + 1e-9)
        differences /= np.linalg.norm(differences, axis=1, keepdims=True) + 1e-9
        agreement = (differences * (differences.sum(axis=0) - differences)).sum(axis=1)
        if (agreement > 0).mean() >= _ONE_HANDED and lopsidedness > _NOTICEABLE:
            return True
    return False
