"""Noticing that images which were given as fully labelled are not."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from brfkit.support.boxes import best_similarity, share_inside
from brfkit.training.few_labels.candidates import Candidates, QuickModel
from brfkit.training.few_labels.resemblance import Yardstick
from brfkit.training.geometry import Geometry, learnt_by
from brfkit.training.run import Run
from brfkit.training.sampling.scenes import Scene, count_objects

_SOUND_AP = 0.9
"""Many missing labels would show as false alarms in validation, and hold its AP below this."""
_SCENES, _MEGAPIXELS = 12, 4
"""The sample that is looked through, which keeps the check to a second or two."""
_LEAST_RESEMBLANCE, _LEAST_SCORE = 0.6, 0.5
"""Objects that vary resemble each other little, so without these minimums background would pass."""
_LEAST_SUSPECTS, _LEAST_SHARE = 3, 0.2
"""Fewer suspects, or fewer for each box, may be the odd look-alikes that any image has."""
_PLACES_NAMED = 3


def note_missing_labels(
    run: Run, geometries: Mapping[str, Sequence[Geometry]], summaries: Mapping[str, Any]
) -> None:
    """Tell the user of each class that validated poorly and seems to lack labels."""
    for label, summary in summaries.items():
        figures = summary["validation"]
        if figures["ap"] is not None and figures["ap"] < _SOUND_AP:
            least_ap = figures["ap"] - 1 / math.sqrt(max(figures["objects"], 1))
            if note := _note_on(run, label, geometries[label], least_ap):
                run.workers.note(note)


def _note_on(run: Run, label: str, geometries: Sequence[Geometry], least_ap: float) -> str | None:
    """A message for the user, if a sample of the images has many unlabelled look-alikes.

    A suspect is found by a quick model, and is more like the labelled objects than half of those
    are like each other. A hard class has false alarms too, but few that pass the second test.
    least_ap: the AP on held-out images, less its uncertainty.
    """
    scenes = _sample(run, label, geometries)
    if (objects := count_objects(scenes)) < 2:
        return None
    jobs, stream = run.jobs(label, geometries, scenes), run.stream.child("missing", label)
    yardstick = Yardstick.of_objects(scenes, jobs[0].mirror, stream.rng())
    found = Candidates.find(
        QuickModel.fit(jobs, scenes, stream), scenes, yardstick, run.scan, jobs[0]
    )
    least = max(float(np.median(yardstick.spies)), _LEAST_RESEMBLANCE)
    suspects = [
        row
        for row in np.argsort(-found.resemblances).tolist()
        if found.resemblances[row] >= least and found.scores[row] >= _LEAST_SCORE
        if best_similarity(found.boxes[[row]], scenes[found.owners[row]].others, share_inside) < 0.5
    ]
    if len(suspects) < max(_LEAST_SUSPECTS, _LEAST_SHARE * objects + math.sqrt(objects)):
        return None
    # Real objects would be false alarms that no model could avoid. If validation did better than
    # that allows, the suspects differ from the objects in a detail that the full model has learnt.
    if least_ap > objects / (objects + len(suspects)):
        return None
    places = "; ".join(
        f"{example.name} at {', '.join(f'{edge:.0f}' for edge in found.boxes[row])}"
        for row in suspects[:_PLACES_NAMED]
        if (example := scenes[found.owners[row]].example)
    )
    return (
        f"Labels seem to be missing: beside {objects} boxes of {label!r}, at least "
        f"{len(suspects)} places look just like them and were learnt as background, such as "
        f"{places}. Label every object, or train with --partial (partial=True in read_dataset)."
    )


def _sample(run: Run, label: str, geometries: Sequence[Geometry]) -> list[Scene]:
    """Some fully labelled images that have objects to learn from."""
    labelled = [
        scene
        for scene in run.scenes([label])
        if scene.background_megapixels and learnt_by(geometries, scene.objects).any()
    ]
    order = run.stream.rng("sample", label).permutation(len(labelled))[:_SCENES]
    before = np.cumsum([0, *(labelled[index].megapixels for index in order)])[:-1]
    return [labelled[index] for index in order[before < _MEGAPIXELS]]
