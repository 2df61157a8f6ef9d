"""One window shape of a detector, and the cascade that scans with it."""

import attrs

from brfkit.errors import ModelError
from brfkit.model.box_regression import BoxRegression
from brfkit.model.cascade import Cascade, probes_fit
from brfkit.model.frame import Frame

MAX_ENLARGEMENT = 8
"""The most that the pyramid enlarges an image, to find objects smaller than the window."""


@attrs.frozen(eq=False)
class View:
    """A cascade for objects of about one shape.

    label: the class that it finds, or None if it proposes objects of any class to a verifier.
    min_size: the shorter side, in image pixels, of the smallest object looked for by default.
    """

    label: str | None
    frame: Frame
    cascade: Cascade
    min_size: float
    regression: BoxRegression | None = None

    def __attrs_post_init__(self) -> None:
        frame = self.frame
        if not frame.window.box_side / MAX_ENLARGEMENT <= self.min_size <= 1e6:
            raise ModelError(f"min_size {self.min_size!r} does not suit the window")
        for part in self.cascade, self.regression:
            if part is not None and not probes_fit(part.probes, frame.footprint):
                raise ModelError(f"a probe lies outside its window's {frame.footprint}")
