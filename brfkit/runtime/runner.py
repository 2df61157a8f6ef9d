"""Calling the pipeline from Python: its memory, its threads, and stopping it."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from brfkit.model.model import Model
from brfkit.runtime import pipeline
from brfkit.runtime.candidates import COUNT, STOP
from brfkit.runtime.interpreted_feature import InterpretedFeature, kernel_of
from brfkit.runtime.octaves import Octaves, Picture, octaves_bytes
from brfkit.runtime.packed_networks import PackedVerifier, pack_verifier
from brfkit.runtime.pipeline import PYRAMID, SEARCH, Request
from brfkit.runtime.program import Program, for_sizes, lay_out
from brfkit.runtime.pyramid import Pyramid, picture_of
from brfkit.support.arrays import Array, Bytes
from brfkit.support.crew import Crew

BAND_CELLS = 100_000
"""Planes of this many cells stay in the second-level cache."""

_CELLS_FOR_A_THREAD = 150_000
"""With less work than this, starting a thread costs more than it saves."""
_CELLS_FOR_A_WATCHER = 5_000_000
"""More work is left to another thread, so that this one can answer Ctrl-C."""
_FIRST_CAPACITY = 4096
_MOST_KEPT_BYTES = 64 * 2**20

_Costs = tuple[int, int]
"""The windows that were scanned, and the table look-ups that they needed."""

_NO_PICTURE = picture_of(np.zeros((1, 1), np.uint8))
_spare_memory: list[Bytes] = []
"""Workspaces between calls. Fresh memory would cost a page fault for every 4 kB of it."""


class Arguments(NamedTuple):
    """A model as the pipeline takes it: the first arguments of `run_steps`."""

    program: Program
    feature: Any
    has_gains: bool
    verifier: PackedVerifier | None
    patch_feature: Any


class Outcome(NamedTuple):
    """CANDIDATE records, the windows that were scanned, and the table look-ups that they needed."""

    candidates: Array
    windows: int
    lookups: int


class Runner:
    """One model, laid out for this processor."""

    def __init__(self, model: Model) -> None:
        verification, self._channels = model.verification, model.channels
        patches = [own.patch.frame for own in verification.networks] if verification else []
        feature = kernel_of([view.frame for view in model.views])
        patch_feature = kernel_of(list(filter(None, patches))) if any(patches) else feature
        self.is_compiled = not any(
            isinstance(f, InterpretedFeature) for f in (feature, patch_feature)
        )
        verifier = pack_verifier(verification) if verification else None
        self.steps = pipeline.step_count(len(verification.looks) if verification else 0)
        program, has_gains = lay_out(model), model.views[0].frame.has_gains
        self._capacity = _FIRST_CAPACITY

        def arguments(
            min_size: float | None, max_size: float | None, labels: frozenset[str] | None = None
        ) -> Arguments:
            chosen = for_sizes(program, model, min_size, max_size, labels)
            return Arguments(chosen, feature, has_gains, verifier, patch_feature)

        self.arguments = lru_cache(maxsize=16)(arguments)

    def run(
        self,
        arguments: Arguments,
        image: Picture | Pyramid,
        threshold: float,
        threads: int,
        steps: int,
    ) -> Outcome:
        """Run the first `steps` steps."""
        while True:
            capacity = self._capacity
            count, outcome = self._attempt(arguments, image, threshold, capacity, threads, steps)
            if count <= capacity:
                self._capacity = max(
                    min(capacity, 16 * count), capacity * 15 // 16, _FIRST_CAPACITY
                )
                return outcome
            self._capacity = 4 * count

    def _attempt(
        self,
        arguments: Arguments,
        image: Picture | Pyramid,
        threshold: float,
        capacity: int,
        threads: int,
        steps: int,
    ) -> tuple[int, Outcome]:
        needs = pipeline.compiled_workspace_needs if self.is_compiled else pipeline.workspace_needs
        if isinstance(image, Pyramid):
            picture, octaves, first, pixel_bytes = _NO_PICTURE, image.octaves, SEARCH, 0
        else:
            size = (
                self._channels,
                len(image.pixels) // image.row_bytes,
                image.row_bytes // image.pixel_bytes,
            )
            picture, octaves, first = image, Octaves(np.empty(0, np.uint8), *size, 0), PYRAMID
            pixel_bytes = octaves_bytes(*size)
        request = Request(float(threshold), capacity, BAND_CELLS, threads)
        needed, cells = needs(*arguments, octaves, request)
        request = request._replace(workers=min(threads, 1 + cells // _CELLS_FOR_A_THREAD))

        memory = _memory(pixel_bytes + needed)
        workspace = memory[pixel_bytes : pixel_bytes + needed]
        if pixel_bytes:
            octaves = octaves._replace(memory=memory[:pixel_bytes])
        counters, candidates, _ = pipeline.open_workspace(workspace, capacity)
        counters[:] = 0
        run_steps = pipeline.compiled_run_steps if self.is_compiled else pipeline.run_steps
        run = partial(run_steps, *arguments, picture, octaves, request, workspace)
        work = partial(_on_threads, run, first, steps, request.workers)
        costs = work() if cells < _CELLS_FOR_A_WATCHER else _watched(work, counters)
        count = int(counters[COUNT])
        outcome = Outcome(candidates[: count * (count <= capacity)].copy(), *costs)
        if len(memory) <= _MOST_KEPT_BYTES:
            _spare_memory.append(memory)
        return count, outcome


def _memory(size: int) -> Bytes:
    try:
        spare = _spare_memory.pop()
    except IndexError:
        spare = np.empty(0, np.uint8)
    return spare if len(spare) >= size else np.empty(size, np.uint8)


def _on_threads(run: Callable[..., _Costs], first: int, steps: int, workers: int) -> _Costs:
    if workers == 1:
        return run((first, steps), 0)
    costs = [(0, 0)]

    def take_part(step: int, worker: int) -> None:
        costs.append(run((step, step + 1), worker))

    with Crew(workers) as crew:
        crew.run(
            [partial(take_part, step, n) for n in range(workers if pipeline.is_shared(step) else 1)]
            for step in range(first, steps)
        )
    windows, lookups = map(sum, zip(*costs, strict=True))
    return windows, lookups


def _watched(work: Callable[[], _Costs], counters: Array) -> _Costs:
    """Leave the work to another thread, and tell it to stop if this one is interrupted."""
    with ThreadPoolExecutor(1) as pool:
        try:
            return pool.submit(work).result()
        finally:
            counters[STOP] = 1
