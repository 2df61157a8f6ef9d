"""Writing an ONNX graph as NumPy-like expressions. It only records nodes, so it needs no onnx."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import attrs
import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from brfkit.support.arrays import Array

_LOOP_INPUTS = np.dtype(np.int64), np.dtype(bool)


class Node(NamedTuple):
    operator: str
    inputs: list[str]
    outputs: list[str]
    attributes: dict[str, Any]


class Body(NamedTuple):
    """The sub-graph of a Loop or an If."""

    nodes: list[Node]
    inputs: Sequence[Tensor]
    outputs: Sequence[Tensor]


def _as_dtype(dtype: DTypeLike) -> np.dtype:
    return np.dtype(dtype)


@attrs.frozen(eq=False)
class Tensor:
    """A value in a graph. Numbers and arrays that meet it in arithmetic take its dtype."""

    graph: Graph
    name: str
    dtype: np.dtype = attrs.field(converter=_as_dtype)

    def op(
        self, operator: str, *others: Any, dtype: DTypeLike | None = None, **attributes: Any
    ) -> Tensor:
        """Any ONNX operator, with this as its first input. Plain lists of ints become int64."""
        return self.graph.op(operator, [self, *others], dtype or self.dtype, **attributes)

    def like(self, other: Any) -> Tensor:
        return other if isinstance(other, Tensor) else self.graph.constant(other, self.dtype)

    def cast(self, dtype: DTypeLike) -> Tensor:
        return self if self.dtype == dtype else self.op("Cast", dtype=dtype, to=np.dtype(dtype))

    def __add__(self, other: Any) -> Tensor:
        return self.op("Add", self.like(other))

    def __sub__(self, other: Any) -> Tensor:
        return self.op("Sub", self.like(other))

    def __mul__(self, other: Any) -> Tensor:
        return self.op("Mul", self.like(other))

    def __truediv__(self, other: Any) -> Tensor:
        """For integers it truncates, as ONNX does."""
        return self.op("Div", self.like(other))

    def __neg__(self) -> Tensor:
        return self.op("Neg")

    def __abs__(self) -> Tensor:
        return self.op("Abs")

    def equals(self, other: Any) -> Tensor:
        return self.op("Equal", self.like(other), dtype=bool)

    def __gt__(self, other: Any) -> Tensor:
        return self.op("Greater", self.like(other), dtype=bool)

    def __lt__(self, other: Any) -> Tensor:
        return self.op("Less", self.like(other), dtype=bool)

    def __ge__(self, other: Any) -> Tensor:
        return self.op("GreaterOrEqual", self.like(other), dtype=bool)

    def __and__(self, other: Tensor) -> Tensor:
        return self.op("And", other)

    def __or__(self, other: Tensor) -> Tensor:
        return self.op("Or", other)

    def __invert__(self) -> Tensor:
        return self.op("Not")

    def __getitem__(self, key: slice | tuple[slice, ...]) -> Tensor:
        """Slices of the leading axes. Their bounds are ints, or int64 tensors of one element."""
        parts = key if isinstance(key, tuple) else (key,)
        cut = [(axis, part) for axis, part in enumerate(parts) if part != slice(None)]
        starts = self.graph.integers([part.start or 0 for _, part in cut])
        stops = self.graph.integers([2**62 if part.stop is None else part.stop for _, part in cut])
        axes, steps = [axis for axis, _ in cut], [part.step or 1 for _, part in cut]
        return self.op("Slice", starts, stops, axes, steps)

    def minimum(self, other: Any) -> Tensor:
        return self.op("Min", self.like(other))

    def maximum(self, other: Any) -> Tensor:
        return self.op("Max", self.like(other))

    def clip(self, low: float, high: float) -> Tensor:
        return self.op("Clip", self.like(low), self.like(high))

    def floor(self) -> Tensor:
        return self.op("Floor")

    def where(self, condition: Tensor, otherwise: Any) -> Tensor:
        """This where `condition` holds."""
        return condition.op("Where", self, self.like(otherwise), dtype=self.dtype)

    def reshape(self, *shape: int | Tensor) -> Tensor:
        return self.op("Reshape", self.graph.integers(shape), allowzero=int(-1 not in shape))

    def transpose(self, *order: int) -> Tensor:
        return self.op("Transpose", perm=list(order))

    def take(self, indices: Any, axis: int = 0) -> Tensor:
        return self.op("Gather", indices, axis=axis)

    def at(self, indices: Tensor) -> Tensor:
        """As `take` where both have one axis, and several times as fast in onnxruntime."""
        return self.op("GatherElements", indices)

    def nonzero(self) -> Tensor:
        """int64 (n,): where a tensor of one axis is true."""
        return self.op("NonZero", dtype=np.int64).reshape(-1)

    def column(self) -> Tensor:
        """(n,) as (n, 1)."""
        return self.op("Unsqueeze", [1])

    def columns(self, count: int) -> list[Tensor]:
        """(n, count) as `count` tensors (n,)."""
        rows = self.transpose(1, 0)
        return [rows.take(index) for index in range(count)]

    def length(self, axis: int = 0) -> Tensor:
        """int64 (1,): the size of an axis."""
        return self.op("Shape", dtype=np.int64, start=axis, end=axis + 1)

    def arange(self) -> Tensor:
        """0, 1, ... up to this one-element tensor."""
        return self.like(0).op("Range", self.reshape(), self.like(1))

    def join(self, *others: Tensor, axis: int = 0) -> Tensor:
        return self.op("Concat", *others, axis=axis) if others else self


class Graph:
    """Nodes in order, and the constants that they use."""

    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self.constants: dict[str, Array] = {}
        self._known: dict[tuple[Any, ...], Tensor] = {}
        self._count = 0

    def constant(self, values: ArrayLike, dtype: DTypeLike | None = None) -> Tensor:
        array = np.asarray(values, dtype)
        key = array.dtype, array.shape, array.tobytes()
        if key not in self._known:
            self._known[key] = self._fresh(array.dtype)
            self.constants[self._known[key].name] = array
        return self._known[key]

    def integers(self, values: Sequence[int | Tensor]) -> Tensor:
        """int64 (n,) from ints and int64 tensors of shape (1,)."""
        if not any(isinstance(value, Tensor) for value in values):
            return self.constant(np.array(values, np.int64))
        first, *rest = (
            v if isinstance(v, Tensor) else self.constant([v], np.int64) for v in values
        )
        return first.join(*rest)

    def input(self, name: str, dtype: DTypeLike, default: ArrayLike | None = None) -> Tensor:
        if default is not None:
            self.constants[name] = np.asarray(default, dtype)
        return Tensor(self, name, np.dtype(dtype))

    def table(self, *columns: Tensor) -> Tensor:
        """Tensors (n,) side by side."""
        first, *others = (values.column() for values in columns)
        return first.join(*others, axis=1)

    def op(
        self, operator: str, inputs: Sequence[Any], dtype: DTypeLike, **attributes: Any
    ) -> Tensor:
        return self.ops(operator, inputs, [dtype], **attributes)[0]

    def ops(
        self, operator: str, inputs: Sequence[Any], dtypes: Sequence[DTypeLike], **attributes: Any
    ) -> list[Tensor]:
        """An operator with an output of each dtype. An input of None is left out."""
        tensors = [v if v is None or isinstance(v, Tensor) else self.constant(v) for v in inputs]
        outputs = [self._fresh(dtype) for dtype in dtypes]
        names = ["" if tensor is None else tensor.name for tensor in tensors]
        self.nodes.append(Node(operator, names, [output.name for output in outputs], attributes))
        return outputs

    def repeat(
        self, count: Tensor, step: Callable[..., Sequence[Tensor]], *state: Tensor
    ) -> list[Tensor]:
        """state = step(index, *state), `count` times. `index` is an int64 scalar."""
        # The condition is optional, but without it onnx's reference evaluator skips the loop.
        always = self.constant(True)
        return self._loop(count.reshape(), always, lambda i, go, *now: [go, *step(i, *now)], state)

    def in_batches(
        self, step: Callable[[Tensor], Tensor], rows: Tensor, size: int, empty: Tensor
    ) -> Tensor:
        """The results of `step` for each `size` of the rows, joined on to `empty`."""

        def extended(batch: Tensor, done: Tensor) -> list[Tensor]:
            first = batch.reshape(1) * size
            return [done.join(step(rows[first : first + size]))]

        return self.repeat((rows.length() + (size - 1)) / size, extended, empty)[0]

    def repeat_while(
        self, test: Callable[..., Tensor], step: Callable[..., Sequence[Tensor]], *state: Tensor
    ) -> list[Tensor]:
        """state = step(*state), for as long as test(*state), a bool of one element, holds."""

        def turn(_index: Tensor, _going: Tensor, *now: Tensor) -> list[Tensor]:
            after = step(*now)
            return [test(*after).reshape(), *after]

        return self._loop(None, test(*state).reshape(), turn, state)

    def branch(
        self,
        condition: Tensor,
        then: Callable[[], Sequence[Tensor]],
        otherwise: Callable[[], Sequence[Tensor]],
    ) -> list[Tensor]:
        first, second = self._body(then, []), self._body(otherwise, [])
        dtypes = [output.dtype for output in first.outputs]
        return self.ops("If", [condition], dtypes, then_branch=first, else_branch=second)

    def _loop(
        self,
        count: Tensor | None,
        going: Tensor,
        turn: Callable[..., Sequence[Tensor]],
        state: Sequence[Tensor],
    ) -> list[Tensor]:
        dtypes = [tensor.dtype for tensor in state]
        body = self._body(turn, [self._fresh(dtype) for dtype in [*_LOOP_INPUTS, *dtypes]])
        return self.ops("Loop", [count, going, *state], dtypes, body=body)

    def _body(self, build: Callable[..., Sequence[Tensor]], inputs: list[Tensor]) -> Body:
        outer, self.nodes = self.nodes, []
        results = build(*inputs)
        # A sub-graph's outputs must be its own, and distinct.
        own = {name for node in self.nodes for name in node.outputs}
        outputs = []
        for result in results:
            outputs.append(result if result.name in own else result.op("Identity"))
            own.discard(result.name)
        inner, self.nodes = self.nodes, outer
        return Body(inner, inputs, outputs)

    def _fresh(self, dtype: DTypeLike) -> Tensor:
        self._count += 1
        return Tensor(self, f"t{self._count}", np.dtype(dtype))
