"""Suppression and voting as a graph: a loop over the kept boxes, with no cap on their number."""

import numpy as np

from brfkit.model.calibration import Calibration
from brfkit.model.graph import Tensor
from brfkit.model.scan_settings import ScanSettings
from brfkit.runtime.suppression import PART_SHARE, VOTE_OVERLAP


def best_first(rows: Tensor) -> Tensor:
    """(n, k) sorted by its fifth column, equal rows in the order given."""
    keys = rows.take(4, axis=1)
    _, order = rows.graph.ops("TopK", [keys, keys.length()], [keys.dtype, np.int64], axis=0)
    return rows.take(order)


def detections(
    survivors: Tensor, calibration: Calibration, threshold: Tensor, settings: ScanSettings
) -> Tensor:
    """From float64 (n, 5) box and total, to (kept, 5) box and score, as `suppress` gives them."""
    graph, survivors = survivors.graph, best_first(survivors)
    edges, totals = survivors[:, :4].transpose(1, 0), survivors.take(4, axis=1)
    logits = (totals * calibration.slope + calibration.offset).clip(-700, 700)
    scores = totals.like(1) / (logits.op("Neg").op("Exp") + 1)
    near, far, weights = edges[:2], edges[2:], totals.maximum(0) + 1

    def product(extent: Tensor) -> Tensor:
        return extent.take(0) * extent.take(1)

    areas, ranks = product(far - near), totals.length().arange()

    def keep_next(waiting: Tensor, is_part: Tensor, kept: Tensor) -> list[Tensor]:
        best = waiting.op("NonZero", dtype=np.int64).reshape(-1)[:1]
        reach = far.minimum(far.take(best, axis=1)) - near.maximum(near.take(best, axis=1))
        shared = product(reach.maximum(0))
        union = areas.take(best) + areas - shared
        box = edges.take(best, axis=1).reshape(4)
        if settings.voting:
            votes = weights * (shared > union * VOTE_OVERLAP).cast(np.float64)
            box = (edges * votes).op("ReduceSum", [1], keepdims=0) / votes.op("ReduceSum")
        row = box.join(scores.take(best)).reshape(1, 5).op("Compress", ~is_part.take(best), axis=0)
        still_waiting = waiting & (ranks > best) & ~(shared > union * settings.overlap)
        return [still_waiting, is_part | (shared > areas * PART_SHARE), kept.join(row)]

    # Windows below the threshold vote, but only weaker ones could be changed by keeping them.
    return graph.repeat_while(
        lambda waiting, *_: waiting.op("NonZero", dtype=np.int64).length(1) > 0,
        keep_next,
        *(scores >= threshold, scores < 0, graph.constant(np.empty((0, 5)))),
    )[2]
