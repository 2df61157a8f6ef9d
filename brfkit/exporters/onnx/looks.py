"""The verifier as a graph: before each look thin the candidates, then take in what it says."""

from functools import partial

import numpy as np

from brfkit.exporters.onnx.candidates import Candidates
from brfkit.exporters.onnx.layers import run_layers
from brfkit.exporters.onnx.oriented import oriented_boxes
from brfkit.exporters.onnx.overlaps import Overlaps
from brfkit.exporters.onnx.patches import network_input
from brfkit.exporters.onnx.pyramid import Octaves
from brfkit.exporters.onnx.suppression import suppress
from brfkit.plugin import Look, Tensor, Verification, conventions

_BATCH_PIXELS = 32 * 32 * 32
"""The patches that go through a network together stay in cache."""


def verify(candidates: Candidates, verification: Verification, octaves: Octaves) -> Candidates:
    graph = candidates.boxes.graph
    for number, look in enumerate(verification.looks, 1):
        candidates, network = _thinned(candidates, look), look.network
        outputs = graph.in_batches(
            partial(_run_network, look, octaves),
            candidates.boxes,
            max(_BATCH_PIXELS // network.patch.size**2, 1),
            graph.constant(np.empty((0, network.shapes[-1][1]), np.float32)),
        )
        if look.is_mirrored:
            outputs = _mirrored(outputs, verification.classes, network.shapes[-1][1])
        is_last = number == len(verification.looks)
        candidates = _take_in(candidates, outputs, verification, look.carry, is_last)
    return candidates


def _thinned(candidates: Candidates, look: Look) -> Candidates:
    ranked = candidates.take((candidates.scores >= look.least_score).nonzero()).best_first()
    everyone = ranked.scores.length().arange()
    return ranked.take(suppress(Overlaps(ranked, by_label=False), everyone, look.overlap))


def _run_network(look: Look, octaves: Octaves, boxes: Tensor) -> Tensor:
    reached = _sides(boxes).op("Unsqueeze", [2]) >= conventions.SIZE_STEPS
    size_codes = reached.cast(np.int32).op("ReduceSum", [2], keepdims=0)
    inputs = network_input(look.network.patch, octaves, boxes, look.is_mirrored)
    return run_layers(look.network, inputs, size_codes)


def _mirrored(outputs: Tensor, classes: int, width: int) -> Tensor:
    """float32 (n, width), as the network would give them for the mirror images."""
    columns = np.arange(width)
    signs = np.where(np.isin(columns - classes, conventions.MIRROR_NEGATES), -1, 1)
    columns[[classes, classes + 2]] = classes + 2, classes
    return outputs.op("Gather", outputs.graph.integers(columns.tolist()), axis=1) * signs


def _take_in(
    candidates: Candidates, outputs: Tensor, verification: Verification, carry: float, is_last: bool
) -> Candidates:
    """Each candidate corrected, with its likeliest class.

    After the last look, a second class that scores enough follows it as a candidate of its own.
    """
    graph, classes, outputs = outputs.graph, verification.classes, outputs.cast(np.float64)
    after_edges, oriented = classes + conventions.EDGE_OUTPUTS, None
    boxes = _corrected(candidates.boxes, outputs[:, classes:after_edges])
    if verification.orientation != "none":
        has_heading = verification.orientation == "heading"
        oriented = oriented_boxes(boxes, outputs[:, after_edges:], has_heading)

    ranks = min(classes, 1 + is_last)
    logits, labels = graph.ops("TopK", [outputs[:, :classes], [ranks]], [np.float64, np.int64])
    scores = logits + (candidates.scores * carry).column()
    listed = (scores >= [-np.inf, verification.least_score][:ranks]).reshape(-1).nonzero()
    owners = listed / ranks
    return Candidates(
        boxes.take(owners),
        scores.reshape(-1).at(listed),
        labels.reshape(-1).at(listed),
        oriented and oriented.take(owners),
    )


def _corrected(boxes: Tensor, shifts: Tensor) -> Tensor:
    inwards, outwards, sides = conventions.MOST_INWARDS, conventions.MOST_OUTWARDS, _sides(boxes)
    near = sides * shifts[:, :2].clip(-outwards, inwards)
    far = sides * shifts[:, 2:].clip(-inwards, outwards)
    return boxes + near.join(far, axis=1)


def _sides(boxes: Tensor) -> Tensor:
    return boxes[:, 2:] - boxes[:, :2]
