"""A numba type for SIMD registers, and its arithmetic.

A `Vector` is a fixed number of lanes of one dtype, lowered to LLVM's portable vector type.
Unlike numba's scalars it is never promoted: uint8 + uint8 wraps in uint8, and a scalar operand
takes the vector's dtype. That is what keeps 64 windows in one register.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable


class Vector(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype = types.unliteral(dtype)
        self.lanes = lanes
        super().__init__(f"Vector({self.dtype}, {lanes})")

    @property
    def kind(self) -> str:
        """'f', 's' or 'u', as LLVM tells float, signed and unsigned operations apart."""
        if isinstance(self.dtype, types.Float):
            return "f"
        return "s" if getattr(self.dtype, "signed", False) else "u"


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: Vector) -> None:
        lane = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(lane, vector.lanes))


def shuffled(builder: Any, value: Any, lanes: list[int]) -> Any:
    """Emit a vector made of the given lanes of `value`."""
    order = ir.Constant(ir.VectorType(ir.IntType(32), len(lanes)), lanes)
    return builder.shuffle_vector(value, value, order)


def broadcast(context: Any, builder: Any, value: Any, source: Any, target: Vector) -> Any:
    """Emit `value` as a `target`: a scalar is cast and repeated, a vector is left as it is."""
    if isinstance(source, Vector):
        return value
    scalar = context.cast(builder, value, source, target.dtype)
    blank = ir.Constant(context.get_value_type(target), ir.Undefined)
    first = builder.insert_element(blank, scalar, ir.IntType(32)(0))
    return shuffled(builder, first, [0] * target.lanes)


def call_llvm(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def minimum(left: Any, right: Any) -> Any:
    """The lesser of each pair of lanes."""
    raise NotImplementedError("only kernels can call this")


def maximum(left: Any, right: Any) -> Any:
    """The greater of each pair of lanes."""
    raise NotImplementedError("only kernels can call this")


def excess(left: Any, right: Any) -> Any:
    """max(left - right, 0) for unsigned lanes."""
    raise NotImplementedError("only kernels can call this")


type Emitter = Callable[[Any, str, Any, Any], Any]


def _define(function: Any, emit: Emitter, compares: bool = False) -> None:
    """Teach numba `function(vector, vector or scalar)`."""

    def result_type(left: Any, right: Any) -> Vector | None:
        if isinstance(left, Vector) and (left == right or isinstance(right, types.Number)):
            return Vector(types.boolean, left.lanes) if compares else left
        return None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        left, right = signature.args
        operand = broadcast(context, builder, values[1], right, left)
        return emit(builder, left.kind, values[0], operand)

    type_callable(function)(lambda _: result_type)
    lower_builtin(function, Vector, Vector)(lower)
    lower_builtin(function, Vector, types.Number)(lower)


def _instruction(unsigned: str, signed: str = "", real: str = "") -> Emitter:
    names = {"u": unsigned, "s": signed or unsigned, "f": real}
    return lambda builder, kind, left, right: getattr(builder, names[kind])(left, right)


def _comparison(symbol: str) -> Emitter:
    names = {"u": "icmp_unsigned", "s": "icmp_signed", "f": "fcmp_ordered"}
    return lambda builder, kind, left, right: getattr(builder, names[kind])(symbol, left, right)


def _choice(symbol: str) -> Emitter:
    compare = _comparison(symbol)
    return lambda builder, kind, left, right: builder.select(
        compare(builder, kind, left, right), left, right
    )


def _saturating_difference(builder: Any, kind: str, left: Any, right: Any) -> Any:
    name = f"llvm.{kind}sub.sat.v{left.type.count}{left.type.element}"
    return call_llvm(builder, name, left.type, left, right)


for _functions, _emit in [
    ((operator.add, operator.iadd), _instruction("add", real="fadd")),
    ((operator.sub, operator.isub), _instruction("sub", real="fsub")),
    ((operator.mul, operator.imul), _instruction("mul", real="fmul")),
    ((operator.truediv,), _instruction("", real="fdiv")),
    ((operator.and_,), _instruction("and_")),
    ((operator.or_,), _instruction("or_")),
    ((operator.xor,), _instruction("xor")),
    ((operator.lshift,), _instruction("shl")),
    ((operator.rshift,), _instruction("lshr", signed="ashr")),
    ((minimum,), _choice("<")),
    ((maximum,), _choice(">")),
    ((excess,), _saturating_difference),
]:
    for _function in _functions:
        _define(_function, _emit)
_define(operator.gt, _comparison(">"), compares=True)
_define(operator.ge, _comparison(">="), compares=True)
