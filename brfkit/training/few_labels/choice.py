"""Whether few or partial labels are best learnt by a verifier."""

from collections.abc import Sequence

import attrs
import numpy as np

from brfkit.training.few_labels.resemblance import Yardstick
from brfkit.training.run import Run
from brfkit.training.sampling.scenes import Scene, count_objects

_LEAST_OBJECTS = 3
"""Fewer cannot show whether their class varies."""
_COMPARED, _COPIES = 9, 0.8
"""Among this many objects of a class, icons resemble each other by 0.9, coins by 0.75, and cells,
cars and bolts by about 0.5. A fixed number are compared, since more would each find closer kin."""


def suits_a_verifier(run: Run) -> bool:
    """Whether there are no crops, and some class has objects that are not copies of each other.

    Copies, such as icons, are better left to cascades. Those tell them from look-alikes by fine
    detail, which a network needs many labelled look-alikes to learn.
    """
    data = run.store.data
    has_crops = any(example.is_crop for example in data)
    return not has_crops and any(_varies(run, label) for label in data.labels)


def _varies(run: Run, label: str) -> bool:
    if count_objects(scenes := run.scenes([label])) < _LEAST_OBJECTS:
        return False
    yardstick = Yardstick.of_objects(_sample(scenes), True, run.stream.rng("copies", label))
    return bool(np.median(yardstick.spies) < _COPIES)


def _sample(scenes: Sequence[Scene]) -> list[Scene]:
    singles = [(scene, box[None]) for scene in scenes for box in scene.objects]
    chosen = np.linspace(0, len(singles) - 1, min(len(singles), _COMPARED), dtype=int)
    return [attrs.evolve(scene, objects=box) for scene, box in (singles[row] for row in chosen)]
