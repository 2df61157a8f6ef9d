"""One class of a detector."""

from typing import Any

import attrs
import numpy as np

from brfkit.arrays import Array, Floats
from brfkit.cascade import Cascade, probes_fit
from brfkit.errors import ModelError
from brfkit.options import option
from brfkit.runtime.box_regression import BoxRegression
from brfkit.runtime.frame import Frame
from brfkit.runtime.program import Program, compile_cascade

MAX_ENLARGEMENT = 8


@attrs.frozen
class Calibration:
    """Score = 1 / (1 + exp(-(slope * total + offset))), and the score to cut at by default."""

    slope: float = option(1.0, low=1e-9, high=1e3)
    offset: float = option(0.0, low=-1e6, high=1e6)
    threshold: float = option(0.5, low=0, high=1)

    @property
    def cut(self) -> float:
        """The total whose score is the threshold."""
        score = np.clip(self.threshold, 1e-12, 1 - 1e-12)
        return float((np.log(score / (1 - score)) - self.offset) / self.slope)

    def scores(self, totals: Array) -> Floats:
        logits = np.clip(self.slope * totals + self.offset, -700, 700)
        return np.asarray(1 / (1 + np.exp(-logits)))


@attrs.frozen(eq=False)
class Head:
    """A cascade for one label, with all that it takes to run it.

    `min_size` is the shorter side, in image pixels, of the smallest object looked for by default.
    """

    label: str
    frame: Frame
    cascade: Cascade
    min_size: float
    calibration: Calibration = attrs.field(factory=Calibration)
    regression: BoxRegression | None = None
    program: Program = attrs.field(init=False, repr=False)

    def __attrs_post_init__(self) -> None:
        frame = self.frame
        if not isinstance(self.label, str):
            raise ModelError(f"the label {self.label!r} is not text")
        if not frame.window.box_side / MAX_ENLARGEMENT <= self.min_size <= 1e6:
            raise ModelError(f"min_size {self.min_size!r} does not suit the window")
        for part in self.cascade, self.regression:
            if part is not None and not probes_fit(part.probes, frame.footprint):
                raise ModelError(f"a probe lies outside its window's {frame.footprint}")
        plain_bytes = frame.dtype == np.uint8 and not frame.has_gains
        object.__setattr__(self, "program", compile_cascade(self.cascade, plain_bytes))

    def __reduce__(self) -> tuple[Any, ...]:
        # The program is laid out for this processor, so a copy makes its own.
        return type(self), attrs.astuple(self, recurse=False, filter=lambda field, _: field.init)
