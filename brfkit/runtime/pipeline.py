"""The one pipeline, from pixels to scored boxes. Detection, training and native export all run it.

    step 0      the pyramid's octaves
    step 1      the search: planes of each band, and each view's cascade        (shared)
    step 2, 4   thinning the candidates out, before each look of a verifier
    step 3, 5   that look                                                      (shared)
    last step   suppression for each class, and calibrated scores

It is written in numba's subset of Python, and takes all its memory from a workspace. Compiled, it
is one call that releases the GIL. Round a feature that has no kernel, the same source runs as
Python and calls the same kernels. Several threads can run a shared step at once, on one workspace.
"""

from typing import Any, NamedTuple

import numpy as np

from brfkit.kernels.jit import bare_kernel, jitable
from brfkit.kernels.workspace import ALIGNMENT, take
from brfkit.runtime.candidates import (
    CANDIDATE,
    COUNT,
    NEXT_TASK,
    STOP,
    TASKS,
)
from brfkit.runtime.looks import look, look_bytes
from brfkit.runtime.octaves import Octaves, Picture, fill_first_octave, fill_other_octaves
from brfkit.runtime.packed_networks import PackedVerifier
from brfkit.runtime.program import Program
from brfkit.runtime.scoring import final_detections
from brfkit.runtime.search import search, search_needs
from brfkit.runtime.suppression import Rules
from brfkit.runtime.thinning import ranking_bytes, thin
from brfkit.support.arrays import Array, Bytes

PYRAMID, SEARCH = 0, 1

_CANDIDATE_BYTES = CANDIDATE.itemsize


class Request(NamedTuple):
    """threshold: the least score, or STORED_THRESHOLDS.

    capacity: the candidates that the workspace holds. band_cells: the size of a band.
    workers: the threads that the workspace has scratch memory for.
    """

    threshold: float
    capacity: int
    band_cells: int
    workers: int


@jitable
def step_count(looks: int) -> int:
    return 3 + 2 * looks


def is_shared(step: int) -> bool:
    return step % 2 == 1


def workspace_needs(
    program: Program,
    feature: Any,
    has_gains: bool,
    verifier: PackedVerifier | None,
    patch_feature: Any,
    octaves: Octaves,
    request: Request,
) -> tuple[int, int]:
    """The bytes of workspace that `run_steps` needs, and the cells that it will scan.

    Of `octaves` it reads only the size.
    """
    shared, cells = search_needs(program, feature, has_gains, octaves, request.band_cells)
    if verifier is not None:
        shared = max(shared, look_bytes(verifier.networks, patch_feature))
    scratch = max(request.workers * shared, ranking_bytes(request.capacity))
    return scratch + request.capacity * _CANDIDATE_BYTES + 4 * ALIGNMENT, cells


@jitable
def capacity_within(size: int, needs_of_none: int) -> int:
    """The most candidates that fit in `size` bytes, given the needs of a request for none."""
    beside_scratch = (size - needs_of_none) // _CANDIDATE_BYTES
    each = _CANDIDATE_BYTES + ranking_bytes(1) - ranking_bytes(0)
    return min(beside_scratch, (size - 4 * ALIGNMENT - ranking_bytes(0)) // each)


@jitable
def open_workspace(workspace: Bytes, capacity: int) -> tuple[Array, Array, Bytes]:
    """Its counters, its list of candidates, and its scratch memory."""
    counters, rest = take(workspace, 4, np.int32)
    candidates, scratch = take(rest, capacity, CANDIDATE)
    return counters, candidates, scratch


def run_steps(
    program: Program,
    feature: Any,
    has_gains: bool,
    verifier: PackedVerifier | None,
    patch_feature: Any,
    picture: Picture,
    octaves: Octaves,
    request: Request,
    workspace: Bytes,
    steps: tuple[int, int],
    worker: int,
) -> tuple[int, int]:
    """Run the steps in range(*steps). Returns the windows scanned, and the look-ups made.

    feature, patch_feature: the `FeatureKernel` of the views, and that of the verifier.
    The counters must start at 0. Afterwards the first counters[COUNT] candidates are the result,
    unless that is more than the capacity: then the work has stopped for lack of room.
    """
    counters, candidates, scratch = open_workspace(workspace, request.capacity)
    share = len(scratch) // request.workers
    own_scratch, windows, lookups = scratch[worker * share : (worker + 1) * share], 0, 0
    looks, least_score, penalty, is_oriented = 0, -np.inf, 0.0, False
    if verifier is not None:
        looks, least_score = len(verifier.looks), verifier.least_score
        penalty, is_oriented = verifier.overlap_penalty, verifier.angle_outputs > 0

    for step in range(steps[0], steps[1]):
        if counters[STOP] or counters[COUNT] > len(candidates):
            break
        found = candidates[: counters[COUNT]]
        if step == PYRAMID:
            fill_first_octave(picture, octaves)
            fill_other_octaves(octaves)
        elif step == SEARCH:
            windows, lookups = search(
                program,
                feature,
                has_gains,
                octaves,
                request.band_cells,
                counters,
                candidates,
                own_scratch,
            )
        elif step + 1 == step_count(looks):
            rules = Rules(program.overlap, least_score, True, program.votes, is_oriented, penalty)
            counters[COUNT] = final_detections(
                found, program.classes, request.threshold, rules, scratch
            )
        elif verifier is not None:
            number = step // 2 - 1
            if step % 2 == 0:
                coming, by_angle = verifier.looks[number], is_oriented and number > 0
                kept = thin(found, coming.overlap, coming.least_score, by_angle, scratch)
                counters[COUNT] = counters[TASKS] = kept
                counters[NEXT_TASK] = 0
            else:
                classes = len(program.classes)
                look(
                    verifier,
                    number,
                    patch_feature,
                    classes,
                    octaves,
                    counters,
                    candidates,
                    own_scratch,
                )
    return windows, lookups


compiled_workspace_needs = bare_kernel(workspace_needs)
compiled_run_steps = bare_kernel(run_steps)
