"""Sixteen floats as one value in Numba kernels.

The compiler does not vectorise short loops or running maxima well by itself. These compile to
LLVM's portable vector operations: one register under AVX-512, several elsewhere. Nothing here
checks bounds.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import models, register_model

from elek.models.jit import address, call, everywhere, intrinsic, kernel
from elek.models.labels import Floats

LANES = 16

_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_Code = Callable[[Any, Any, Any, Any], Any]


class _Lanes(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_LANES = _Lanes()
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _as_lanes(builder: Any, value: Any) -> Any:
    return value if value.type == _VECTOR else everywhere(builder, value, LANES)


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
        place = address(context, builder, signature, values)
        return builder.load(builder.bitcast(place, _VECTOR.as_pointer()), align=4)

    return _LANES(array, types.intp), code


@intrinsic
def item(_typing: Any, array: Any, at: Any) -> tuple[Any, _Code]:
    """One float of a contiguous array, from a flat index, in every lane."""

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _as_lanes(builder, builder.load(address(context, builder, signature, values)))

    return _LANES(array, types.intp), code


@intrinsic
def store(_typing: Any, array: Any, at: Any, value: Any) -> tuple[Any, _Code]:
    def code(context: Any, builder: Any, signature: Any, values: Any) -> None:
        place = address(context, builder, signature, values)
        builder.store(values[2], builder.bitcast(place, _VECTOR.as_pointer()), align=4)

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
        return call(builder, f"llvm.fmuladd.v{LANES}f32", _VECTOR, values)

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
        place = builder.bitcast(address(context, builder, signature, values), kind.as_pointer())
        builder.store(builder.trunc(whole, kind), place, align=1)

    return types.none(array, types.intp, value), code


@intrinsic
def greatest(_typing: Any, value: Any) -> tuple[Any, _Code]:
    """The highest of the sixteen, as a number."""

    def code(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        name = f"llvm.vector.reduce.fmax.v{LANES}f32"
        return call(builder, name, ir.FloatType(), values, fastmath=("nnan",))

    return types.float32(value), code


@intrinsic
def higher(_typing: Any, a: Any, b: Any) -> tuple[Any, _Code]:
    return _lanewise(
        [a, b], lambda builder, x, y: builder.select(builder.fcmp_ordered(">", x, y), x, y)
    )


@intrinsic
def transpose(
    _typing: Any,
    source: Any,
    at: Any,
    step: Any,
    rows: Any,
    columns: Any,
    target: Any,
    to: Any,
    target_step: Any,
) -> tuple[Any, _Code]:
    """A block of up to sixteen by sixteen, between flat indices. Nothing beside it is touched."""

    def code(context: Any, builder: Any, signature: Any, values: Any) -> None:
        whole, places = ir.IntType(32), ir.VectorType(ir.IntType(32), LANES)

        def masked(argument: int, count: Any, length: Any, action: str, lines: Any) -> list[Any]:
            first = address(context, builder, signature, values, argument)
            length = everywhere(builder, builder.trunc(length, whole), LANES)
            inside = builder.icmp_signed("<", places(list(range(LANES))), length)
            results = []
            for row, line in enumerate(map(cgutils.intp_t, range(LANES))):
                place = builder.gep(first, [builder.mul(line, values[argument + 2])])
                mask = builder.and_(
                    inside, everywhere(builder, builder.icmp_signed("<", line, count), LANES)
                )
                where = [builder.bitcast(place, _VECTOR.as_pointer()), whole(4), mask]
                loading = action == "load"
                operands = [*where, lines[row]] if loading else [lines[row], *where]
                name = f"llvm.masked.{action}.v{LANES}f32.p0"
                results.append(call(builder, name, _VECTOR if loading else ir.VoidType(), operands))
            return results

        lines, half = masked(0, values[3], values[4], "load", [_VECTOR(None)] * LANES), LANES // 2
        # Shuffling the two halves together like cards, four times over, is a transposition.
        cuts = [places([cut + n // 2 + n % 2 * LANES for n in range(LANES)]) for cut in (0, half)]
        for _ in range(4):
            pairs = zip(lines[:half], lines[half:], strict=True)
            lines = [builder.shuffle_vector(a, b, cut) for a, b in pairs for cut in cuts]
        masked(5, values[4], values[3], "store", lines)

    return types.none(source, *[types.intp] * 4, target, types.intp, types.intp), code


@kernel
def on_a_line(room: Floats, rows: int, columns: int) -> Floats:
    """A table that starts on a cache line, in a flat array with sixteen floats to spare."""
    start = -np.int64(room.ctypes.data) % 64 // 4
    return room[start : start + rows * columns].reshape(rows, columns)


@kernel
def lined_up(rows: int, columns: int) -> Floats:
    return on_a_line(np.empty(rows * columns + LANES, np.float32), rows, columns)


@kernel
def exp(x: Any) -> Any:
    """For x up to 0, within 1e-5: a Taylor series at x / 32, squared five times."""
    x = times(higher(x, -20), 1 / 32)
    y = times_plus(times_plus(times_plus(times_plus(x, 1 / 24, 1 / 6), x, 1 / 2), x, 1), x, 1)
    for _ in range(5):
        y = times(y, y)
    return y
