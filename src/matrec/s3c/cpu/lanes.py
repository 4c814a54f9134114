"""A numba type for one float32 of each of 32 patches, held in vector registers.

Arithmetic on it compiles to vector instructions on any CPU, and mixes with plain numbers. Arrays keep
the patches in their last axis, so `load(array, i)` is feature i of every patch.
"""

import math
import operator
from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from matrec.s3c.fused import two_to

intrinsic: Any = extending.intrinsic  # its callers leave out the first argument, which mypy does not know

WIDTH = 32
FLOATS, INTEGERS = (ir.VectorType(element, WIDTH) for element in (ir.FloatType(), ir.IntType(32)))
_FLAGS = ("contract", "nnan", "ninf", "nsz")


class Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


LANES = Lanes()
register_model(Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, FLOATS))


def call(builder: Any, name: str, result: ir.Type, *arguments: ir.Value, flags: tuple[str, ...] = ()) -> Any:
    """Call an LLVM intrinsic."""
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments, fastmath=flags)


def broadcast(builder: Any, value: ir.Value, width: int = WIDTH) -> ir.Value:
    """A vector that holds `value` in every lane."""
    one = builder.insert_element(ir.VectorType(value.type, width)(ir.Undefined), value, ir.IntType(32)(0))
    return builder.shuffle_vector(one, one, ir.VectorType(ir.IntType(32), width)(None))


def address(context: Any, builder: Any, kind: Any, array: Any, row: Any) -> Any:
    """A pointer to ``array[row]`` of a contiguous array, to be read as one vector."""
    assert kind.layout == "C"
    data, element = context.make_array(kind)(context, builder, array).data, context.get_data_type(kind.dtype)
    return builder.gep(builder.bitcast(data, ir.VectorType(element, WIDTH).as_pointer()), [row])


@intrinsic
def load(typing: Any, array: Any, row: Any) -> Any:
    """``array[row]`` of a float32, int32 or uint8 array of shape (rows, WIDTH)."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        found = builder.load(address(context, builder, array, *values), align=1)
        if array.dtype == types.float32:
            return found
        return (builder.sitofp if array.dtype.signed else builder.uitofp)(found, FLOATS)

    return LANES(array, types.intp), emit


@intrinsic
def store(typing: Any, array: Any, row: Any, value: Any) -> Any:
    """``array[row] = value``, for a float32 array."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], address(context, builder, array, *values[:2]), align=1)

    return types.none(array, types.intp, LANES), emit


@intrinsic
def spread(typing: Any, value: Any) -> Any:
    """A number in every lane."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return broadcast(builder, values[0])

    return LANES(types.float32), emit


@intrinsic
def total(typing: Any, value: Any) -> Any:
    """The sum over the lanes."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        name, zero = f"llvm.vector.reduce.fadd.v{WIDTH}f32", ir.FloatType()(0)
        return call(builder, name, zero.type, zero, values[0], flags=("reassoc", *_FLAGS))

    return types.float32(LANES), emit


def _define(function: Any, count: int, build: Callable[..., Any]) -> None:
    """Make `function` of `count` arguments work on lanes, as ``build(builder, *vectors)``."""

    def result(*kinds: Any) -> Any:
        return LANES if LANES in kinds else None

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vectors = [
            value if kind == LANES else broadcast(builder, context.cast(builder, value, kind, types.float32))
            for kind, value in zip(signature.args, values, strict=True)
        ]
        return build(builder, *vectors)

    type_callable(function)(lambda _: (lambda a: result(a)) if count == 1 else (lambda a, b: result(a, b)))
    for kinds in product((Lanes, types.Number), repeat=count):
        if Lanes in kinds:
            lower_builtin(function, *kinds)(emit)


def _named(name: str) -> Callable[..., Any]:
    return lambda builder, *values: call(builder, f"llvm.{name}.v{WIDTH}f32", FLOATS, *values, flags=_FLAGS)


def _two_to(builder: Any, whole: Any) -> Any:
    exponent = builder.add(builder.fptosi(whole, INTEGERS), INTEGERS(127))
    return builder.bitcast(builder.shl(exponent, INTEGERS(23)), FLOATS)


_define(operator.add, 2, lambda builder, a, b: builder.fadd(a, b, flags=_FLAGS))
_define(operator.sub, 2, lambda builder, a, b: builder.fsub(a, b, flags=_FLAGS))
_define(operator.mul, 2, lambda builder, a, b: builder.fmul(a, b, flags=_FLAGS))
_define(operator.truediv, 2, lambda builder, a, b: builder.fdiv(a, b, flags=_FLAGS))
_define(min, 2, _named("minnum"))
_define(max, 2, _named("maxnum"))
_define(abs, 1, _named("fabs"))
_define(math.sqrt, 1, _named("sqrt"))
_define(math.copysign, 2, _named("copysign"))
_define(np.rint, 1, _named("rint"))
_define(two_to, 1, _two_to)
