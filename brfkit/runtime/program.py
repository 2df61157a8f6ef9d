"""A model laid out for the pipeline: a few flat arrays, and tables of records that index them."""

import math
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from brfkit.errors import SpecError
from brfkit.model.model import Model
from brfkit.model.view import MAX_ENLARGEMENT, View
from brfkit.model.window import Window
from brfkit.runtime.packed_cascades import PackedCascades, pack_cascades, pack_probes
from brfkit.support.arrays import Array, record_type

VIEW = record_type(
    i8="rows columns cell channels overhang margin plane_count spare_rows spare_columns label "
    "first_level last_level first_learner learners first_probe probes first_coefficient",
    f8="box_height box_width",
)
"""A `Window`; the feature's margin, its planes, and the rows and columns that they have beyond
their cells; the class; the levels to scan; and where its cascade and box regression are packed."""

CLASS = record_type(f8="slope offset threshold", i8="is_wanted")

_LARGEST_SIDE = 2**28


class Program(NamedTuple):
    """views: VIEW records. classes: CLASS records.

    shrinks: the factor by which each level shrinks the image, from `lowest_level` on.
    plane_type: an empty array of the feature's dtype.
    box_probes, box_coefficients: the box regressions, end to end. See `pack_probes`.
    """

    views: Array
    classes: Array
    shrinks: Array
    lowest_level: int
    levels_per_octave: int
    overlap: float
    votes: bool
    plane_type: Array
    cascades: PackedCascades
    box_probes: Array
    box_coefficients: Array


def shrink_at(level: int, levels_per_octave: int) -> float:
    """Level n of the pyramid shrinks the image by 2 ** (n / levels_per_octave)."""
    return float(2.0 ** (level / levels_per_octave))


def nearest_level(shrink: float, levels_per_octave: int) -> int:
    return round(math.log2(shrink) * levels_per_octave)


def level_range(
    window: Window, levels_per_octave: int, min_size: float, max_size: float | None
) -> range:
    """The levels nearest to each object size in the range."""
    if min_size * MAX_ENLARGEMENT < window.box_side:
        raise SpecError(
            f"min_size: {min_size:g} px is too small for a window made for {window.box_side:.0f} "
            f"px. The least is {math.ceil(window.box_side / MAX_ENLARGEMENT)}."
        )
    first, last = (
        nearest_level(size / window.box_side, levels_per_octave)
        for size in (min_size, min(max_size or math.inf, _LARGEST_SIDE))
    )
    return range(first, last + 1)


def lay_out(model: Model) -> Program:
    """A program that scans no level yet. `for_sizes` chooses them."""
    frame, levels = model.views[0].frame, model.scan.levels_per_octave
    regressions = [view.regression for view in model.views if view.regression]
    views = np.zeros(len(model.views), VIEW)
    for record, view in zip(views, model.views, strict=True):
        _describe(view, record)
        record.label = model.labels.index(view.label) if view.label in model.labels else 0
    rows_of_coefficients = views["probes"] + (views["probes"] > 0)
    views["first_learner"] = np.cumsum(views["learners"]) - views["learners"]
    views["first_probe"] = np.cumsum(views["probes"]) - views["probes"]
    views["first_coefficient"] = np.cumsum(rows_of_coefficients) - rows_of_coefficients
    lowest = nearest_level(1 / MAX_ENLARGEMENT, levels)
    highest = nearest_level(_LARGEST_SIDE, levels)
    return Program(
        views,
        np.array([(own.slope, own.offset, own.threshold, 1) for own in model.calibrations], CLASS),
        np.array([shrink_at(level, levels) for level in range(lowest, highest + 1)]),
        lowest,
        levels,
        float(model.scan.overlap),
        model.scan.voting,
        np.empty(0, frame.dtype),
        pack_cascades([view.cascade for view in model.views], frame.has_plain_bytes),
        pack_probes([regression.probes for regression in regressions]),
        np.vstack([np.empty((0, 4), np.float32), *(own.coefficients for own in regressions)]),
    )


def for_sizes(
    program: Program,
    model: Model,
    min_size: float | None,
    max_size: float | None,
    labels: Collection[str] | None = None,
) -> Program:
    """The program that looks for objects of these sizes and labels. None is the model's own."""
    views, classes = program.views.copy(), program.classes.copy()
    classes["is_wanted"] = [labels is None or label in labels for label in model.labels]
    for record, view in zip(views, model.views, strict=True):
        smallest = min_size or view.min_size
        levels = level_range(view.frame.window, program.levels_per_octave, smallest, max_size)
        is_wanted = labels is None or view.label is None or view.label in labels
        record.first_level = levels.start
        record.last_level = (levels.stop if is_wanted else levels.start) - 1
    return program._replace(views=views, classes=classes)


def _describe(view: View, record: np.record) -> None:
    frame, window = view.frame, view.frame.window
    for name in "rows", "columns", "cell", "channels", "overhang", "box_height", "box_width":
        record[name] = getattr(window, name)
    record["margin"], record["plane_count"] = frame.margin, frame.footprint.planes
    record["spare_rows"] = frame.footprint.rows - window.rows
    record["spare_columns"] = frame.footprint.columns - window.columns
    record["learners"] = len(view.cascade)
    record["probes"] = len(view.regression.probes) if view.regression else 0
