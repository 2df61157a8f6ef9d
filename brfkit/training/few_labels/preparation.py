"""Making up for what a class's labels lack, so that the usual training can follow."""

from collections.abc import Sequence
from typing import Any

import attrs

from brfkit.training.few_labels.backgrounds import generated_backgrounds
from brfkit.training.few_labels.completion import completed
from brfkit.training.few_labels.resemblance import Yardstick
from brfkit.training.geometry import Geometry
from brfkit.training.run import Run
from brfkit.training.sampling.job import Job
from brfkit.training.sampling.scenes import Crop, PartialScene, Scene, count_objects

_FEW_OBJECTS = 2
"""So few are probably an icon or a mark, whose look-alikes the images may not show."""
_MOST_CROPS_ALONE = 10
"""More crops than this show a varied object, which generated backgrounds are too plain for."""


@attrs.frozen(eq=False)
class Prepared:
    """scenes: none is partly labelled any more. summary: what was made up, for the record."""

    scenes: list[Scene]
    jobs: list[Job]
    summary: dict[str, Any]


def prepare(run: Run, label: str, geometries: Sequence[Geometry]) -> Prepared:
    scenes, stream = run.scenes([label]), run.stream.child("preparing", label)
    jobs, objects = run.jobs(label, geometries, scenes), count_objects(scenes)
    summary: dict[str, Any] = {}
    crops_alone = all(isinstance(scene, Crop) for scene in scenes)
    if objects <= (_MOST_CROPS_ALONE if crops_alone else _FEW_OBJECTS):
        generated = generated_backgrounds(scenes, geometries[0], stream.rng("backgrounds"))
        scenes, summary["generated_backgrounds"] = scenes + generated, len(generated)
    if partial := sum(isinstance(scene, PartialScene) for scene in scenes):
        yardstick = Yardstick.of_objects(scenes, jobs[0].mirror, stream.rng("spies"))
        scenes = completed(scenes, jobs, yardstick, run.scan, stream)
        summary |= {"partial_images": partial, "presumed": count_objects(scenes) - objects}
    return Prepared(scenes, jobs, summary)
