"""The model with a verifier that `train` gives for partly labelled images, and its record."""

import math
from typing import Any

from brfkit.runtime.detector import Detector
from brfkit.training.few_labels.choice import suits_a_verifier
from brfkit.training.few_labels.verified import with_verifier
from brfkit.training.run import Run

_ENOUGH_OBJECTS = 300
"""With n times fewer objects, networks see the root of n times fewer examples. More would mostly
teach them that the unlabelled objects are background."""
_FIGURES = "recall", "precision", "ap", "false_alarms_per_megapixel"


def train_partly_labelled(run: Run, headed: bool) -> tuple[Detector, dict[str, Any]] | None:
    """The detector and a summary of each class, or None if the data is better left to cascades.

    headed: as for `Truths.of`.
    """
    data = run.store.data
    partial = sum(example.partial for example in data)
    if not (partial and suits_a_verifier(run)):
        return None
    effort = min(math.sqrt(sum(data.counts().values()) / _ENOUGH_OBJECTS), 1)
    summary = {
        "mirrored": run.spec.samples.mirror is not False and not headed,
        "partial_images": partial,
        "validation": dict.fromkeys(_FIGURES) | {"objects": 0, "folds": 0},
    }
    summaries = {label: {"objects": count} | summary for label, count in data.counts().items()}
    return with_verifier(run, effort, headed), summaries
