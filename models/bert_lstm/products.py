"""The integer matrix product's innermost step, as LLVM code for this processor.

A tile of `ROWS` tokens by `PANEL` outputs stays in registers. Weights are int8. Inputs have one
byte where the processor has VNNI, or else two, which take twice as long and are all but exact.
"""

from itertools import product
from typing import Any

import numba
import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numpy.typing import NDArray

from elek.models.jit import call, everywhere, intrinsic

_FEATURES = (numba.config.CPU_FEATURES or binding.get_host_cpu_features().flatten()).split(",")
_WIDE = "+avx512bw" in _FEATURES
HAS_AVX2 = "+avx2" in _FEATURES
HAS_VNNI = ("+avx512vnni" if _WIDE else "+avxvnni") in _FEATURES

# As many sums as leave registers for the weights and one input: 24 of 32, or 12 of 16.
ROWS = 6
_LANES, _VECTORS = (16, 4) if _WIDE else (8, 2)
PANEL = _LANES * _VECTORS

_I32 = ir.IntType(32)
_SUMS = ir.VectorType(_I32, _LANES)
_PAIRS = ir.VectorType(ir.IntType(16), 2 * _LANES)
_FLOATS = ir.VectorType(ir.FloatType(), _LANES)


def aligned(like: NDArray[Any]) -> NDArray[Any]:
    """A copy that starts on a cache line."""
    room = np.empty(like.nbytes + 64, np.uint8)
    copy = room[-room.ctypes.data % 64 :][: like.nbytes].view(like.dtype).reshape(like.shape)
    copy[...] = like
    return copy


def pack(integers: NDArray[np.int8], input_bytes: int) -> NDArray[np.int8]:
    """Outputs by inputs, to the order in which a tile reads them, with zeros to fill it."""
    group = 4 // input_bytes
    padded = np.pad(integers, ((0, -len(integers) % PANEL), (0, -integers.shape[1] % 16)))
    groups = padded.view(f"i{group}").reshape(len(padded) // PANEL, PANEL, -1)
    return aligned(groups.swapaxes(1, 2)).view(np.int8)


def _add_products(builder: Any, sums: Any, inputs: Any, weights: Any, input_bytes: int) -> Any:
    """To each lane's sum, the products of its four bytes or its two pairs of bytes.

    Without VNNI only pairs are ever given.
    """
    if HAS_VNNI:
        name = f"llvm.x86.avx512.{'vpdpbusd' if input_bytes == 1 else 'vpdpwssd'}.{32 * _LANES}"
        return call(builder, name, _SUMS, [sums, inputs, builder.bitcast(weights, _SUMS)])
    if HAS_AVX2:
        name = "llvm.x86.avx512.pmaddw.d.512" if _WIDE else "llvm.x86.avx2.pmadd.wd"
        pairs = [builder.bitcast(each, _PAIRS) for each in (inputs, weights)]
        return builder.add(sums, call(builder, name, _SUMS, pairs))
    half = _SUMS([16] * _LANES)
    for shift in (half, _SUMS(None)):
        pair = (builder.shl(builder.bitcast(each, _SUMS), shift) for each in (inputs, weights))
        sums = builder.add(sums, builder.mul(*(builder.ashr(each, half) for each in pair)))
    return sums


def _prefetch(builder: Any, pointer: Any) -> None:
    """Into the second cache, for reading. Past an array's end it does no harm."""
    where = builder.bitcast(pointer, ir.IntType(8).as_pointer())
    call(builder, "llvm.prefetch.p0", ir.VoidType(), [where, _I32(0), _I32(2), _I32(1)])


@intrinsic
def tile(
    _typing: Any, x: Any, ranges: Any, row: Any, weights: Any, outputs: Any, panel: Any, out: Any
) -> tuple[Any, Any]:
    """`out[t, o] = (x[t] · weights[o]) * step * scale + low * total + bias`, for one tile.

    `ranges` has each token's step and low, and `outputs` each output's scale, total and bias.
    """
    input_bytes = x.dtype.bitwidth // 8
    stored = ir.VectorType(ir.IntType(8), 4 * _LANES // input_bytes)

    def code(context: Any, builder: Any, signature: Any, values: Any) -> None:
        def place(argument: int, kind: Any, *indices: Any) -> Any:
            array_type = signature.args[argument]
            array = context.make_array(array_type)(context, builder, values[argument])
            at = [cgutils.intp_t(each) if isinstance(each, int) else each for each in indices]
            pointer = cgutils.get_item_pointer(context, builder, array_type, array, at)
            return builder.bitcast(pointer, kind.as_pointer())

        def read(pointer: Any, offset: int = 0) -> Any:
            return builder.load(builder.gep(pointer, [_I32(offset)]), align=1)

        tokens = [builder.add(values[2], cgutils.intp_t(at)) for at in range(ROWS)]
        cells = list(product(range(ROWS), range(_VECTORS)))
        sums = {cell: cgutils.alloca_once_value(builder, _SUMS(None)) for cell in cells}
        shape = context.make_array(signature.args[3])(context, builder, values[3]).shape
        steps, whole = builder.extract_value(shape, 1), cgutils.intp_t
        # Tiles take turns at fetching each half of the next panel: a short post waits for memory.
        half = builder.and_(builder.udiv(values[2], whole(ROWS)), whole(1))
        coming = place(3, stored, builder.add(values[5], whole(1)), 0, 0)
        with cgutils.for_range(builder, steps) as loop:
            ahead = builder.mul(
                builder.add(builder.mul(half, steps), loop.index), whole(_VECTORS // 2)
            )
            for vector in range(_VECTORS // 2):
                _prefetch(builder, builder.gep(coming, [builder.add(ahead, whole(vector))]))
            source = place(3, stored, values[5], loop.index, 0)
            loaded = [read(source, at) for at in range(_VECTORS)]
            loaded = [builder.sext(each, _PAIRS) for each in loaded] if input_bytes == 2 else loaded
            for token, vector in cells:
                group = read(builder.gep(place(0, _I32, tokens[token], 0), [loop.index]))
                copies = everywhere(builder, group, _LANES)
                operands = read(sums[token, vector]), copies, loaded[vector]
                builder.store(_add_products(builder, *operands, input_bytes), sums[token, vector])

        column, fused = builder.mul(values[5], cgutils.intp_t(PANEL)), {"flags": ("contract",)}
        for token, vector in cells:
            own = place(1, ir.FloatType(), tokens[token], 0)
            step, low = (everywhere(builder, read(own, at), _LANES) for at in range(2))
            scale, total, bias = (read(place(4, _FLOATS, at, column), vector) for at in range(3))
            value = builder.fmul(builder.sitofp(read(sums[token, vector]), _FLOATS), step)
            rest = builder.fadd(builder.fmul(low, total, **fused), bias, **fused)
            value = builder.fadd(builder.fmul(value, scale, **fused), rest, **fused)
            target = builder.gep(place(6, _FLOATS, tokens[token], column), [_I32(vector)])
            builder.store(value, target, align=1)

    return types.none(x, ranges, types.intp, weights, outputs, types.intp, out), code
