"""Everything that a trained detector consists of."""

import json
from collections.abc import Iterable
from typing import Any, Self

import attrs
import numpy as np
from numpy.typing import ArrayLike

from brfkit.errors import ModelError
from brfkit.media.tones import ToneRange
from brfkit.model.calibration import Calibration
from brfkit.model.feature import Feature
from brfkit.model.scan_settings import ScanSettings
from brfkit.model.verification import Verification
from brfkit.model.view import View
from brfkit.support.arrays import Array, frozen_copy

MAX_VIEWS = 2048


def _as_fingerprints(values: ArrayLike) -> Array:
    return frozen_copy(values, np.uint32)


@attrs.frozen(eq=False, repr=False)
class Model:
    """The classes, with a calibration for each, and the views that search for them.

    verification: the verifier that judges the views' candidates, or None.
    tones: how pixels of more than 8 bits become bytes, if the training images had them.
    record_json: how it was made.
    fingerprints: checksums of the training images, by which `refine` recognises them.
    """

    labels: tuple[str, ...]
    calibrations: tuple[Calibration, ...]
    views: tuple[View, ...]
    scan: ScanSettings
    verification: Verification | None = None
    tones: ToneRange | None = attrs.field(default=None, kw_only=True)
    record_json: str = attrs.field(default="{}", kw_only=True)
    fingerprints: Array = attrs.field(default=(), converter=_as_fingerprints, kw_only=True)

    def __attrs_post_init__(self) -> None:
        if not all(isinstance(label, str) for label in self.labels):
            raise ModelError(f"the labels {self.labels!r} are not all text")
        if not 0 < len(self.labels) == len(set(self.labels)) == len(self.calibrations):
            raise ModelError("it needs different labels, and a calibration for each")
        if not 0 < len(self.views) <= MAX_VIEWS:
            raise ModelError(f"it needs 1 to {MAX_VIEWS} views")
        if self.verification is None:
            if {view.label for view in self.views} != set(self.labels):
                raise ModelError("its views do not match its labels")
        elif self.verification.classes != len(self.labels):
            raise ModelError("its verifier's outputs do not match its labels")
        if any(view.frame.feature != self.feature for view in self.views):
            raise ModelError("its views do not share one feature")

    @classmethod
    def of(
        cls, views: Iterable[View], scan: ScanSettings, calibration: Calibration | None = None
    ) -> Self:
        """The model that finds these views' labels, with one calibration for them all."""
        views = tuple(views)
        labels = tuple(dict.fromkeys(str(view.label) for view in views))
        return cls(labels, (calibration or Calibration(),) * len(labels), views, scan)

    def __reduce__(self) -> tuple[Any, ...]:
        # Through the constructor, so that a copy is checked, and is compiled for its own processor.
        return _rebuilt, (type(self), self.parts())

    def parts(self) -> dict[str, Any]:
        """The arguments from which the constructor makes this model again."""
        return {field.name: getattr(self, field.name) for field in attrs.fields(Model)}

    @property
    def feature(self) -> Feature:
        return self.views[0].frame.feature

    @property
    def thresholds(self) -> dict[str, float]:
        """The stored operating point of each label."""
        pairs = zip(self.labels, self.calibrations, strict=True)
        return {label: calibration.threshold for label, calibration in pairs}

    @property
    def record(self) -> dict[str, Any]:
        """How it was made: `spec`, `seed`, `plugins` and `training`. A copy."""
        return dict(json.loads(self.record_json))

    @property
    def channels(self) -> int:
        networks = self.verification.networks if self.verification else []
        patches = [network.patch.channels for network in networks]
        return max(patches + [view.frame.window.channels for view in self.views])


def _rebuilt(cls: type[Model], parts: dict[str, Any]) -> Model:
    return cls(**parts)
