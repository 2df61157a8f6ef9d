"""How well a detector with a verifier does on held-out images."""

from collections.abc import Sequence
from typing import NamedTuple

import attrs
import numpy as np

from brfkit.datasets.example import Example
from brfkit.evaluation.matching import match
from brfkit.model.calibration import Calibration
from brfkit.runtime.outcomes import Findings
from brfkit.support.arrays import Floats
from brfkit.training.calibration.calibrate import HeldOut, calibrate
from brfkit.training.settings import ValidationSettings

_TRUSTED_OBJECTS = 10
"""With this many held-out objects, a class's own F1 counts as much as that of all classes."""


class Validation(NamedTuple):
    """Each class's detections in the held-out images."""

    held_out: list[HeldOut]

    @classmethod
    def of(
        cls, found: Sequence[Findings], examples: Sequence[Example], labels: Sequence[str]
    ) -> Validation:
        megapixels = sum(example.size[0] * example.size[1] for example in examples) / 1e6
        held_out = []
        for number, label in enumerate(labels):
            raw_scores, outcomes, objects = [], [], 0
            for example, findings in zip(examples, found, strict=True):
                own, (truths, ignored) = findings.class_ids == number, example.boxes_of(label)
                raw_scores.append(findings.raw_scores[own])
                outcomes.append(match(findings.boxes[own], truths, ignored, [0.5])[0])
                objects += len(truths)
            held_out.append(
                HeldOut(np.concatenate(raw_scores), np.concatenate(outcomes), objects, megapixels)
            )
        return cls(held_out)

    @property
    def pooled(self) -> HeldOut:
        """As if all the classes were one."""
        return HeldOut(
            np.concatenate([own.raw_scores for own in self.held_out]),
            np.concatenate([own.outcomes for own in self.held_out]),
            sum(own.objects for own in self.held_out),
            self.held_out[0].megapixels,
        )

    def calibrations(self, settings: ValidationSettings) -> tuple[Calibration, ...]:
        """The logits of all classes mean the same, so one fit serves them all.

        A threshold is half the best F1. So it is lower for a hard class, as far as that class has
        held-out objects enough to show that it is hard.
        """
        shared, overall = calibrate(self.pooled, settings)[0], self.pooled.curve().best_f1()

        def threshold(own: HeldOut) -> float:
            lead = (
                (own.curve().best_f1() - overall) * own.objects / (own.objects + _TRUSTED_OBJECTS)
            )
            return max(shared.threshold + lead / 2, shared.threshold / 4)

        return tuple(attrs.evolve(shared, threshold=threshold(own)) for own in self.held_out)

    @property
    def class_aps(self) -> Floats:
        """The AP of each class that has objects there."""
        return np.array([own.curve().average_precision() for own in self.held_out if own.objects])

    @property
    def average_precision(self) -> float:
        return float(self.class_aps.mean())
