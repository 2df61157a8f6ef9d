"""The limits and roundings that another implementation of the pipeline must share with this one.

Each is explained where the pipeline uses it.
"""

from brfkit.model.box_regression import MOST_SHIFT
from brfkit.model.layers import MAX_ACTIVATION, SIZE_STEPS
from brfkit.model.verification import EDGE_OUTPUTS
from brfkit.runtime.looks import LEAST_SIDE, MIRROR_NEGATES, MOST_INWARDS, MOST_OUTWARDS
from brfkit.runtime.octaves import BRIGHTNESS_WEIGHTS
from brfkit.runtime.packed_cascades import pack_cascades
from brfkit.runtime.patches import FAR, FINEST_STEP, MOST_STEP, ONE
from brfkit.runtime.program import level_range, shrink_at
from brfkit.runtime.rotated_overlap import STRAIGHT
from brfkit.runtime.scoring import ROUNDING
from brfkit.runtime.suppression import PART_SHARE, VOTE_OVERLAP, WORTHLESS_SCORE

__all__ = [
    "BRIGHTNESS_WEIGHTS",
    "EDGE_OUTPUTS",
    "FAR",
    "FINEST_STEP",
    "LEAST_SIDE",
    "MAX_ACTIVATION",
    "MIRROR_NEGATES",
    "MOST_INWARDS",
    "MOST_OUTWARDS",
    "MOST_SHIFT",
    "MOST_STEP",
    "ONE",
    "PART_SHARE",
    "ROUNDING",
    "SIZE_STEPS",
    "STRAIGHT",
    "VOTE_OVERLAP",
    "WORTHLESS_SCORE",
    "level_range",
    "pack_cascades",
    "shrink_at",
]
