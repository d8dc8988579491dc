"""Sixteen floats as one value in Numba kernels.

The compiler does not vectorise short loops or running maxima well by itself. These compile to
LLVM's portable vector operations: one register under AVX-512, several elsewhere. Nothing here
checks bounds.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import models, register_model

from elek.models.jit import intrinsic, kernel

LANES = 16

_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_Code = Callable[[Any, Any, Any, Any], Any]


class _Lanes(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_LANES = _Lanes()
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, values[0])
    return builder.gep(array.data, [values[1]])


def _as_lanes(builder: Any, value: Any) -> Any:
    if value.type == _VECTOR:
        return value
    first = builder.insert_element(_VECTOR(ir.Undefined), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))


def _lanewise(operands: Any, build: Callable[..., Any]) -> tuple[Any, _Code]:
    """An operation on lanes, in which a number stands for sixteen copies of itself."""
    signature = _LANES(*(kind if kind == _LANES else types.float32 for kind in operands))
    return signature, lambda _context, builder, _signature, values: build(
        builder, *(_as_lanes(builder, value) for value in values)
    )


@intrinsic
def load(_typing: Any, array: Any, at: Any) -> tuple[Any, _Code]:
    """Sixteen floats of a contiguous array, from a flat index."""

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(context, builder, signature, values)
        return builder.load(builder.bitcast(address, _VECTOR.as_pointer()), align=4)

    return _LANES(array, types.intp), code


@intrinsic
def item(_typing: Any, array: Any, at: Any) -> tuple[Any, _Code]:
    """One float of a contiguous array, from a flat index, in every lane."""

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _as_lanes(builder, builder.load(_address(context, builder, signature, values)))

    return _LANES(array, types.intp), code


@intrinsic
def store(_typing: Any, array: Any, at: Any, value: Any) -> tuple[Any, _Code]:
    def code(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _address(context, builder, signature, values)
        builder.store(values[2], builder.bitcast(address, _VECTOR.as_pointer()), align=4)

    return types.none(array, types.intp, value), code


@intrinsic
def spread(_typing: Any, number: Any) -> tuple[Any, _Code]:
    return _lanewise([number], lambda _, lanes: lanes)


@intrinsic
def times(_typing: Any, a: Any, b: Any) -> tuple[Any, _Code]:
    return _lanewise([a, b], lambda builder, x, y: builder.fmul(x, y))


@intrinsic
def over(_typing: Any, a: Any, b: Any) -> tuple[Any, _Code]:
    return _lanewise([a, b], lambda builder, x, y: builder.fdiv(x, y))


@intrinsic
def times_plus(_typing: Any, a: Any, b: Any, c: Any) -> tuple[Any, _Code]:
    def build(builder: Any, *values: Any) -> Any:
        kind = ir.FunctionType(_VECTOR, [_VECTOR] * 3)
        name = f"llvm.fmuladd.v{LANES}f32"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)

    return _lanewise([a, b, c], build)


@intrinsic
def lower(_typing: Any, a: Any, b: Any) -> tuple[Any, _Code]:
    return _lanewise(
        [a, b], lambda builder, x, y: builder.select(builder.fcmp_ordered("<", x, y), x, y)
    )


@intrinsic
def store_whole(_typing: Any, array: Any, at: Any, value: Any) -> tuple[Any, _Code]:
    """Into an array of integers, without the fractions. The values must fit."""

    def code(context: Any, builder: Any, signature: Any, values: Any) -> None:
        kind = ir.VectorType(ir.IntType(array.dtype.bitwidth), LANES)
        whole = builder.fptosi(values[2], ir.VectorType(ir.IntType(32), LANES))
        address = builder.bitcast(_address(context, builder, signature, values), kind.as_pointer())
        builder.store(builder.trunc(whole, kind), address, align=1)

    return types.none(array, types.intp, value), code


@intrinsic
def greatest(_typing: Any, value: Any) -> tuple[Any, _Code]:
    """The highest of the sixteen, as a number."""

    def code(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        kind, name = (
            ir.FunctionType(ir.FloatType(), [_VECTOR]),
            f"llvm.vector.reduce.fmax.v{LANES}f32",
        )
        function = cgutils.get_or_insert_function(builder.module, kind, name)
        return builder.call(function, values, fastmath=("nnan",))

    return types.float32(value), code


@intrinsic
def higher(_typing: Any, a: Any, b: Any) -> tuple[Any, _Code]:
    return _lanewise(
        [a, b], lambda builder, x, y: builder.select(builder.fcmp_ordered(">", x, y), x, y)
    )


@kernel
def exp(x: Any) -> Any:
    """For x up to 0, within 1e-5: a Taylor series at x / 32, squared five times."""
    x = times(higher(x, -20), 1 / 32)
    y = times_plus(times_plus(times_plus(times_plus(x, 1 / 24, 1 / 6), x, 1 / 2), x, 1), x, 1)
    for _ in range(5):
        y = times(y, y)
    return y
