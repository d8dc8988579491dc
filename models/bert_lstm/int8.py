"""The path for a CPU: the whole network as one Numba kernel, on integer products. It needs no
torch, and holds no GIL from the first layer to the last.
"""

from collections.abc import Container, Mapping, Sequence
from concurrent.futures import Executor
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numba.extending import register_jitable
from numba.typed import List
from numpy.typing import NDArray

from elek.models.bert_lstm import definition, int8_ops, products
from elek.models.bert_lstm.batching import Flat
from elek.models.bert_lstm.int8_ops import Batch
from elek.models.bert_lstm.kernels import Prepared
from elek.models.bert_lstm.stored import Affine, Arrays, Int8Matrix, Layer
from elek.models.bert_lstm.team import Member, team
from elek.models.jit import kernel
from elek.models.labels import Floats

register_jitable(definition.encode)
register_jitable(definition.logits)


class _Shape(NamedTuple):
    heads: int
    pooling: bool
    """True for the highest states, and false for the last."""


class _Parts(NamedTuple):
    """As `Arrays`, in types that a kernel takes."""

    shape: _Shape
    words: Floats
    positions: Floats
    input_norm: Affine
    layers: Any
    gates: Prepared
    recurrent: Prepared
    dense: Affine
    output: Affine


def prepare(matrix: Int8Matrix, exact: bool) -> Prepared:
    """For inputs of one byte, or of two if they are `exact` or the processor knows no others."""
    input_bytes = 2 if exact or not products.HAS_VNNI else 1
    integers, rows, (width, inputs) = matrix.integers, matrix.rows, matrix.integers.shape
    offsets = -matrix.centres / matrix.spreads
    totals = integers.sum(axis=1, dtype=np.int32) * rows
    biases = matrix.bias - np.einsum("oi,i->o", integers, offsets, dtype=np.float32) * rows

    def padded(multiple: int, *vectors: NDArray[np.floating]) -> Floats:
        table = np.stack(vectors).astype(np.float32)
        return products.aligned(np.pad(table, ((0, 0), (0, -table.shape[1] % multiple))))

    return Prepared(
        products.pack(integers, input_bytes),
        padded(16, 1 / matrix.spreads, offsets),
        padded(products.PANEL, rows, totals, biases),
        width,
        # No sum may leave 32 bits.
        255 if input_bytes == 1 else min(2**15 - 1, 2**31 // (128 * inputs)),
    )


# A typed list's own methods are compiled anew in every process. These are kept on disk.
@kernel
def _listed(item: Any) -> Any:
    return List([item])


@kernel
def _append(items: Any, item: Any) -> None:
    items.append(item)


@kernel
def _logits(parts: Any, ids: Any, positions: Any, lengths: Any, *member: Any) -> Floats:
    batch = Batch(ids, positions, lengths, Member(*member))
    return definition.logits(parts[0], batch, int8_ops).values


class Int8Network:
    def __init__(self, arrays: Arrays, prepared: Mapping[Int8Matrix, Prepared]) -> None:
        def ready(part: Any) -> Any:
            return prepared[part] if isinstance(part, Int8Matrix) else part

        first, *others = (Layer(*map(ready, layer)) for layer in arrays.layers)
        layers, shape = _listed(first), arrays.shape
        for layer in others:
            _append(layers, layer)
        named = {name: ready(getattr(arrays, name)) for name in _Parts._fields}
        named |= {"shape": _Shape(shape.heads, shape.pooling == "max"), "layers": layers}
        # In a list, so that its many arrays are converted once and not at every call.
        self._parts = _listed(_Parts(**named))
        self._widest = max(3 * shape.width, shape.inner, 4 * shape.lstm) + products.PANEL

    def __call__(self, sequences: Sequence[Sequence[int]]) -> Floats:
        [alone] = team(1, 0)
        return _logits(self._parts, *Flat.of(sequences), *alone)

    def together(
        self, sequences: Sequence[Sequence[int]], pool: Executor, size: int
    ) -> Floats | None:
        """On this thread and others of the pool, `size` in all. None if they could not keep up."""
        batch = Flat.of(sequences)
        own, *others = team(size, (len(batch.ids) + products.ROWS) * self._widest)
        for member in others:
            pool.submit(_logits, self._parts, *batch, *member)
        logits = _logits(self._parts, *batch, *own)
        return None if own.gave_up else logits


def networks(arrays: Arrays, *exact: Container[Int8Matrix]) -> list[Int8Network]:
    """One for each choice of the matrices that are `exact`. They share what they have in common."""
    shared, matrices = cache(prepare), arrays.matrices.values()
    return [Int8Network(arrays, {m: shared(m, m in own) for m in matrices}) for own in exact]
