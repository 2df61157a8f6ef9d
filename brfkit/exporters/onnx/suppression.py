"""Suppression and voting as a graph, with no cap on the number of boxes.

ONNX's own NonMaxSuppression works in float32 on upright boxes, so it would not make the pipeline's
decisions. Lists here are int64 indices into candidates that are sorted best first.
"""

from functools import partial

import numpy as np

from brfkit.exporters.onnx.candidates import Candidates
from brfkit.exporters.onnx.overlaps import Overlaps, sums_at
from brfkit.plugin import Tensor, conventions

_BLOCK = 64
"""The candidates settled in one turn of a loop. Each turn starts some hundred operators."""


def suppress(overlaps: Overlaps, entrants: Tensor, limit: float) -> Tensor:
    """Those of `entrants` whose IoU with no better, kept one is above the limit."""

    def settle_block(waiting: Tensor, kept: Tensor) -> list[Tensor]:
        winners, rest = _kept_among(overlaps, waiting[:_BLOCK], limit), waiting[_BLOCK:]
        pairs = overlaps.between(winners, rest)
        defeats = sums_at(pairs.second, pairs.shared > pairs.union * limit, rest.length())
        return [rest.at((defeats < 1).nonzero()), kept.join(winners)]

    graph = entrants.graph
    return graph.repeat_while(
        lambda waiting, _: waiting.length() > 0, settle_block, entrants, graph.integers([])
    )[1]


def _kept_among(overlaps: Overlaps, block: Tensor, limit: float) -> Tensor:
    """Keep those that no kept one defeats, again and again until nothing changes.

    Each round settles at least the best unsettled candidate, so it ends at the greedy answer.
    """
    graph, pairs = block.graph, overlaps.between(block, block)
    clashes = ((pairs.first < pairs.second) & (pairs.shared > pairs.union * limit)).nonzero()
    better, worse = pairs.first.at(clashes), pairs.second.at(clashes)

    def revised(defeats: Tensor, _: Tensor) -> list[Tensor]:
        return [sums_at(worse, defeats.at(better) < 1, block.length()), defeats]

    none = block.cast(np.float64) * 0
    defeats, _ = graph.repeat_while(
        lambda now, before: abs(now - before).op("ReduceMax") > 0, revised, none, none + 1
    )
    return block.at((defeats < 1).nonzero())


def overshadowed(overlaps: Overlaps, kept: Tensor, limit: float) -> Tensor:
    """For each of `kept`, how many better ones nearly contain it, or have an IoU above `limit`."""

    def count(block: Tensor) -> Tensor:
        pairs = overlaps.between(kept, block)
        is_inside = pairs.shared > pairs.second_area * conventions.PART_SHARE
        is_covered = is_inside | (pairs.shared > pairs.union * limit)
        is_weaker = kept.at(pairs.first) < block.at(pairs.second)
        return sums_at(pairs.second, is_covered & is_weaker, block.length())

    return kept.graph.in_batches(count, kept, _BLOCK, kept.graph.constant(np.empty(0)))


def voted_boxes(overlaps: Overlaps, candidates: Candidates, kept: Tensor, is_soft: bool) -> Tensor:
    """(kept, 4): for each, the weighted mean of the boxes that overlap it closely."""
    if is_soft:
        leads = (candidates.scores - conventions.WORTHLESS_SCORE).maximum(1)
        weights = (leads * leads) * (leads * leads)
    else:
        weights = candidates.scores.maximum(0) + 1
    ballots = [weights, *(edge * weights for edge in candidates.boxes.columns(4))]
    vote = partial(_vote, overlaps, ballots, weights.length().arange())
    return kept.graph.in_batches(vote, kept, _BLOCK, kept.graph.constant(np.empty((0, 4))))


def _vote(overlaps: Overlaps, ballots: list[Tensor], everyone: Tensor, block: Tensor) -> Tensor:
    pairs = overlaps.between(block, everyone)
    is_close = pairs.shared > pairs.union * conventions.VOTE_OVERLAP
    agreeing = (is_close | block.at(pairs.first).equals(pairs.second)).nonzero()
    places, voters = pairs.first.at(agreeing), pairs.second.at(agreeing)
    weight, *edges = (sums_at(places, own.at(voters), block.length()) for own in ballots)
    return block.graph.table(*(edge / weight for edge in edges))
