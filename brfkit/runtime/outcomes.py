"""The pipeline's list of candidates, as the arrays that its callers want."""

from typing import NamedTuple

import numpy as np

from brfkit.model.model import Model
from brfkit.runtime.detections import Detections
from brfkit.runtime.program import Program
from brfkit.runtime.pyramid import Pyramid
from brfkit.runtime.runner import Outcome
from brfkit.runtime.windows import LEVEL_SHIFT, VIEW_SHIFT, window_counts
from brfkit.support.arrays import Array, Floats
from brfkit.support.oriented import rectangle_corners, standard_rectangles


class Findings(NamedTuple):
    """Every detection in one image, best first, with what training and studies need of it.

    class_ids: (n,) indices into the labels. raw_scores: (n,) the scores before calibration.
    windows, lookups: how many windows were scanned, and the table look-ups that they needed.
    """

    boxes: Floats
    class_ids: Array
    raw_scores: Floats
    scores: Floats
    windows: int
    lookups: int


class Hits(NamedTuple):
    """The windows that survive one view's cascade, ordered by level, row and column.

    places: int (n, 3) level, row and column. raw_scores: (n,) sums of look-ups.
    """

    places: Array
    raw_scores: Floats


def boxes_of(candidates: Array) -> Floats:
    return np.column_stack([candidates[edge] for edge in ("x1", "y1", "x2", "y2")])


def findings_of(outcome: Outcome) -> Findings:
    found = outcome.candidates
    scores = found["raw_score"].copy(), found["score"].copy()
    return Findings(boxes_of(found), found["label"].astype(np.int64), *scores, *outcome[1:])


def detections_of(outcome: Outcome, model: Model, corner: tuple[int, int]) -> Detections:
    """`corner`: the x and y in the whole image of the part that was searched."""
    found, corners, angles = outcome.candidates, None, None
    if model.verification and model.verification.orientation != "none":
        degrees = np.degrees(np.arctan2(found["sin"], found["cos"], dtype=float))
        sides = [found[name] for name in ("x", "y", "length", "breadth")]
        rectangles = np.column_stack([*sides, degrees])
        if model.verification.orientation == "axis":
            rectangles = standard_rectangles(rectangles)
        corners, angles = rectangle_corners(rectangles) + corner, rectangles[:, 4]
    class_ids = found["label"].astype(np.int64)
    boxes, labels = boxes_of(found) + 2 * corner, np.array(model.labels)[class_ids]
    return Detections(boxes, found["score"].copy(), labels, class_ids, corners, angles)


def hits_of(outcome: Outcome, model: Model, program: Program, pyramid: Pyramid) -> list[Hits]:
    """`outcome` must be from just after the search step, when `score` is still the raw score."""
    order = np.argsort(outcome.candidates["order"])
    numbers, raw_scores = outcome.candidates["order"][order], outcome.candidates["score"][order]
    starts = np.searchsorted(numbers >> VIEW_SHIFT, np.arange(len(program.views) + 1)).tolist()
    hits = []
    for view, start, end in zip(model.views, starts, starts[1:], strict=False):
        window = view.frame.window
        levels, places = np.divmod(numbers[start:end] % (1 << VIEW_SHIFT), 1 << LEVEL_SHIFT)
        columns = np.ones(len(program.shrinks), np.int64)
        for level in np.flatnonzero(np.bincount(levels)).tolist():
            shrink = float(program.shrinks[level])
            columns[level] = window_counts(window, shrink, pyramid.height, pyramid.width)[1]
        cells = np.column_stack(np.divmod(places, columns[levels])) - window.overhang
        hits.append(
            Hits(np.column_stack([levels + program.lowest_level, cells]), raw_scores[start:end])
        )
    return hits
