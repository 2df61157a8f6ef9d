"""A whole detector as an ONNX model."""

import json
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from brfkit.exporters.onnx.pyramid import pixels_of
from brfkit.exporters.onnx.search import search
from brfkit.exporters.onnx.suppression import best_first, detections
from brfkit.model.graph import OPSET, Body, Graph, Node, Tensor
from brfkit.runtime.detector import Detector
from brfkit.version import __version__

_IR_VERSION = 8


def onnx_model(detector: Detector, min_size: float | None, max_size: float | None) -> bytes:
    graph = Graph()
    pixels = pixels_of(Tensor(graph, "image", np.uint8), detector.channels)
    threshold = Tensor(graph, "threshold", np.float32).cast(np.float64)
    sharing = defaultdict(list)
    for index, view in enumerate(detector.views):
        sharing[view.frame.planes_key].append(index)
    found = {}
    for indices in sharing.values():
        views = [detector.views[index] for index in indices]
        survivors = search(pixels, views, detector.scan.levels_per_octave, min_size, max_size)
        for index, own in zip(indices, survivors, strict=True):
            calibration = detector.calibrations[index]
            least = threshold.where(threshold >= 0, calibration.threshold)
            kept = detections(own, calibration, least, detector.scan)
            found[index] = kept.join(kept[:, :1] * 0 + index, axis=1)
    rows = best_first(found[0].join(*(found[index] for index in range(1, len(found)))))
    results: dict[str, tuple[Tensor, list[str | int]]] = {
        "boxes": (rows[:, :4].cast(np.float32), ["count", 4]),
        "scores": (rows.take(4, axis=1).cast(np.float32), ["count"]),
        "labels": (rows.take(5, axis=1).cast(np.int64), ["count"]),
    }
    graph.nodes += [
        Node("Identity", [value.name], [name], {}) for name, (value, _) in results.items()
    ]

    constants = graph.constants | {"threshold": np.array(-1, np.float32)}
    model = helper.make_model(
        helper.make_graph(
            _nodes(graph.nodes),
            "brfkit",
            [
                _port("image", np.uint8, ["height", "width", "channels"]),
                _port("threshold", np.float32, []),
            ],
            [_port(name, value.dtype, shape) for name, (value, shape) in results.items()],
            [numpy_helper.from_array(array, name) for name, array in constants.items()],
        ),
        opset_imports=[helper.make_opsetid("", OPSET)],
        ir_version=_IR_VERSION,
        producer_name="brfkit",
        producer_version=__version__,
    )
    metadata = {
        "labels": detector.labels,
        "thresholds": detector.thresholds,
        "spec": detector.record.get("spec"),
        "min_size": min_size,
        "max_size": max_size,
    }
    helper.set_model_props(model, {key: json.dumps(value) for key, value in metadata.items()})
    onnx.checker.check_model(model)
    return bytes(model.SerializeToString())


def _element_type(dtype: Any) -> int:
    return int(helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))


def _port(name: str, dtype: Any, shape: Sequence[Any] | None = None) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, _element_type(dtype), shape)


def _nodes(nodes: Sequence[Node]) -> list[onnx.NodeProto]:
    return [
        helper.make_node(
            node.operator,
            node.inputs,
            node.outputs,
            **{name: _attribute(value) for name, value in node.attributes.items()},
        )
        for node in nodes
    ]


def _attribute(value: Any) -> Any:
    if isinstance(value, Body):
        # A loop's counter and condition are scalars. What it carries may change shape.
        inputs = [_port(t.name, t.dtype, [] if i < 2 else None) for i, t in enumerate(value.inputs)]
        outputs = [_port(tensor.name, tensor.dtype) for tensor in value.outputs]
        return helper.make_graph(_nodes(value.nodes), "body", inputs, outputs)
    return _element_type(value) if isinstance(value, np.dtype) else value
