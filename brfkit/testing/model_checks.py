"""Checks on a model that was trained with the part."""

from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from brfkit.evaluation.evaluate import evaluate
from brfkit.exchange import load
from brfkit.media.images import read_image
from brfkit.model.model_file import model_arrays
from brfkit.parts.part import Part
from brfkit.plugin import same_detections
from brfkit.testing.comparing import require_same_in_onnx
from brfkit.testing.failure import require
from brfkit.testing.workbench import offered, train_with, trained, unseen_scenes

_LEAST_AP = 0.8


def check_finds_objects(part: Part, overrides: Mapping[str, Any] | None = None) -> None:
    """A model trained on generated scenes has an AP of 0.8 or more on others."""
    with offered(part):
        detector = train_with(part, overrides) if overrides else trained(part)
    ap = evaluate(detector, unseen_scenes()).overall.ap or 0
    require(
        ap >= _LEAST_AP,
        f"A model with this {part.kind} has an AP of {ap:.2f} on easy generated scenes, below the "
        f"{_LEAST_AP} that is expected. Mend any other failing check first.",
    )


def check_seed_repeats(part: Part) -> None:
    """Training twice with one seed gives one model."""
    first, second = (model_arrays(model) for model in (trained(part), train_with(part)))
    require(
        first.keys() == second.keys() and all(np.array_equal(first[k], second[k]) for k in first),
        "One seed gave two different models. Take all randomness from the generator that brfkit "
        "hands over (`rng`, `boosting.rng`, `task.rng` or `trainer.rng`), and keep no state.",
    )


def check_saves_and_loads(part: Part) -> None:
    """A saved model gives the same detections when it is loaded."""
    detector, image = trained(part), unseen_scenes().examples[0].image
    with TemporaryDirectory() as folder:
        detector.save(path := Path(folder, "model.brf"))
        loaded = load(path)
    require(
        same_detections(loaded.detect(image, 0), detector.detect(image, 0)),
        "The model detects differently once it is saved and loaded. A file keeps a part's name "
        "and options, so nothing else may affect its results.",
    )


def check_model_exports(part: Part) -> None:
    """The model's ONNX graph gives the same detections."""
    require_same_in_onnx(
        trained(part),
        read_image(unseen_scenes().examples[0].image),
        "The exported graph detects differently. Build cascades only from the tables that "
        "`Boosting.add` returns. If you do, the fault is in brfkit's exporter.",
    )


CHECKS = (check_finds_objects, check_seed_repeats, check_saves_and_loads)
