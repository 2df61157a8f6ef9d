"""A model as a library's functions take it."""

from typing import NamedTuple

import numpy as np

from brfkit.exporters.native.targets import Target
from brfkit.plugin import Arguments, Array, Bytes, Detector, ModelError


class Exportable(NamedTuple):
    """channels: of the model's pyramid. steps: of its pipeline.

    is_oriented, has_heading: whether boxes have an angle, and whether it tells head from tail.
    is_frugal: whether it is for a microcontroller, where every byte of workspace counts.
    most_bytes: the largest array that the target can address.
    """

    model: Arguments
    channels: int
    steps: int
    is_oriented: bool
    has_heading: bool
    is_frugal: bool
    most_bytes: int
    no_bytes: Bytes = np.empty(0, np.uint8)


def exportable(
    detector: Detector, min_size: float | None, max_size: float | None, target: Target
) -> Exportable:
    """Raises ModelError if a feature has no kernel."""
    verification = detector.verification
    for feature in detector.feature, verification.feature if verification else None:
        if feature is not None and feature.kernel() is None:
            raise ModelError(
                f"The feature {feature.name!r} has no `kernel`, so only Python can make its "
                "planes. docs/plugins.md says how to give it one."
            )
    orientation = verification.orientation if verification else "none"
    return Exportable(
        _compact(detector.runner.arguments(min_size, max_size)),
        detector.channels,
        detector.runner.steps,
        orientation != "none",
        orientation == "heading",
        target.system == "none",
        2 ** (target.pointer_bits - 1) - 1,
    )


def _compact(model: Arguments) -> Arguments:
    """With probes in single bytes if they fit, since they are most of a cascade's size."""
    program = model.program
    cascades = program.cascades._replace(probes=_narrowed(program.cascades.probes))
    box_probes = _narrowed(program.box_probes)
    return model._replace(program=program._replace(cascades=cascades, box_probes=box_probes))


def _narrowed(probes: Array) -> Array:
    narrow = probes.astype(np.int8)
    return narrow if np.array_equal(narrow, probes) else probes
