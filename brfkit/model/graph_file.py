"""A recorded graph as an ONNX file.

The functions import onnx themselves, because that is slow and only exporting needs it.
"""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from brfkit.model.graph import Body, Graph, Node, Tensor
from brfkit.version import __version__

_OPSET, _IR_VERSION = 18, 8

Shape = Sequence[str | int]
"""The length of each axis, or a name for one that varies."""


def onnx_file(
    graph: Graph,
    inputs: Mapping[Tensor, Shape],
    outputs: Mapping[str, tuple[Tensor, Shape]],
    metadata: Mapping[str, Any],
) -> bytes:
    """An input that is also among the graph's constants is optional. Metadata is stored as JSON."""
    from onnx import checker, helper, numpy_helper

    renaming = [Node("Identity", [value.name], [name], {}) for name, (value, _) in outputs.items()]
    model = helper.make_model(
        helper.make_graph(
            _nodes(graph.nodes + renaming),
            "brfkit",
            [_port(value.name, value.dtype, shape) for value, shape in inputs.items()],
            [_port(name, value.dtype, shape) for name, (value, shape) in outputs.items()],
            [numpy_helper.from_array(array, name) for name, array in graph.constants.items()],
        ),
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
        producer_name="brfkit",
        producer_version=__version__,
    )
    helper.set_model_props(model, {key: json.dumps(value) for key, value in metadata.items()})
    checker.check_model(model)
    return bytes(model.SerializeToString())


def _port(name: str, dtype: np.dtype, shape: Shape | None = None) -> Any:
    from onnx import helper

    return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(dtype), shape)


def _nodes(nodes: Sequence[Node]) -> list[Any]:
    from onnx import helper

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
    from onnx import helper

    if isinstance(value, Body):
        # A loop's counter and condition are scalars. What it carries may change shape.
        inputs = [_port(t.name, t.dtype, [] if i < 2 else None) for i, t in enumerate(value.inputs)]
        outputs = [_port(tensor.name, tensor.dtype) for tensor in value.outputs]
        return helper.make_graph(_nodes(value.nodes), "body", inputs, outputs)
    return int(helper.np_dtype_to_tensor_dtype(value)) if isinstance(value, np.dtype) else value
