"""Eight floats that compiled code adds, subtracts, multiplies or divides as one value.

Numba does not reliably turn a loop over eight floats into vector instructions. This type is
LLVM's own vector, which becomes the widest instructions that the processor has. An operator takes
a plain float on either side, as if it filled every lane.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.extending import intrinsic, models, overload, register_model

from whytree.compiled import compiled
from whytree.model.columns import Floats

Lanes = Any  # for annotations: no such value exists outside compiled code

LANES = 8
ALL_LANES = 0xFF  # a bit for each
_BYTES = 8 * LANES
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)

# An intrinsic is called without its first parameter, which Numba fills in.
_intrinsic: Callable[[Callable[..., Any]], Any] = intrinsic


class _LanesType(types.Type):
    """The type as Numba knows it."""


_LANES_TYPE = _LanesType("Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    """Tells Numba to keep the type as an LLVM vector."""

    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)  # type: ignore[no-untyped-call]


@compiled
def empty_table(count: int) -> Floats:
    """Returns room for `count` entries, placed so that none lies across two cache lines."""
    room = np.empty((count + 1) * LANES)
    start = (-np.intp(room.ctypes.data) % _BYTES) // 8
    return room[start : start + count * LANES]


@_intrinsic
def load(_: Any, table: Any, index: Any) -> Any:
    """`load(table, index)` returns an entry of a table: a flat array, with LANES floats to each."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=8)

    return _LANES_TYPE(table, types.intp), generate


@_intrinsic
def store(_: Any, table: Any, index: Any, value: Any) -> Any:
    """`store(table, index, value)` sets an entry of a table to lanes, or fills it with a float."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments)
        builder.store(_as_vector(builder, arguments[2]), address, align=8)

    return types.none(table, types.intp, value), generate


@_intrinsic
def filled(_: Any, value: Any) -> Any:
    """`filled(value)` returns a float in every lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _as_vector(builder, arguments[0])

    return _LANES_TYPE(types.float64), generate


@_intrinsic
def where(_: Any, bits: Any, value: Any) -> Any:
    """`where(bits, value)` returns a float in each lane whose bit is set, and 0 in the others."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        flags = builder.bitcast(arguments[0], ir.VectorType(ir.IntType(1), LANES))
        return builder.select(flags, _as_vector(builder, arguments[1]), _VECTOR(None))

    return _LANES_TYPE(types.uint8, types.float64), generate


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Returns a pointer to the entry that the first two arguments name."""
    table = context.make_array(signature.args[0])(context, builder, arguments[0])
    entries = builder.bitcast(table.data, _VECTOR.as_pointer())
    return builder.gep(entries, [arguments[1]])


def _as_vector(builder: Any, value: Any) -> Any:
    """Returns a vector as it is, and a float repeated in every lane."""
    if value.type == _VECTOR:
        return value
    vector = ir.Constant(_VECTOR, ir.Undefined)
    for lane in range(LANES):
        vector = builder.insert_element(vector, value, ir.IntType(32)(lane))
    return vector


def _define(operation: Callable[[Any, Any], Any], instruction: str) -> None:
    """Makes one of Python's operators mean an LLVM instruction, where either side is lanes."""

    @_intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            vectors = [_as_vector(builder, argument) for argument in arguments]
            return getattr(builder, instruction)(*vectors, flags=["contract"])

        return _LANES_TYPE(left, right), generate

    # Numba requires these parameters to match the lambda's, annotations included.
    @overload(operation)
    def choose(left, right):  # type: ignore[no-untyped-def]
        if _LANES_TYPE in (left, right):
            return lambda left, right: apply(left, right)
        return None


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
