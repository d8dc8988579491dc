"""The operations for a CPU: integer matrix products, in Numba kernels. They need no torch."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from elek.models.bert_lstm import kernels, products
from elek.models.bert_lstm.array_ops import ArrayOps
from elek.models.bert_lstm.attention import attend
from elek.models.bert_lstm.batching import Flat
from elek.models.bert_lstm.kernels import Prepared
from elek.models.bert_lstm.stored import Affine, Int8Matrix
from elek.models.labels import Floats


def _prepare(matrix: Int8Matrix, input_bytes: int) -> Prepared:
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


class Int8Ops(ArrayOps):
    """Bound to these `matrices`. Inputs get one byte, but two for those that are `exact`."""

    def __init__(
        self,
        matrices: Iterable[Int8Matrix],
        exact: Iterable[Int8Matrix] = (),
        sharing: "Int8Ops | None" = None,
    ) -> None:
        finer, made = set(exact), sharing._prepared if sharing else {}
        self._prepared: dict[Int8Matrix, Prepared] = {}
        for matrix in matrices:
            size = 2 if matrix in finer or not products.HAS_VNNI else 1
            same = matrix in made and (made[matrix].levels > 255) == (size == 2)
            self._prepared[matrix] = made[matrix] if same else _prepare(matrix, size)

    def embed(self, batch: Flat, words: Floats, positions: Floats, norm: Affine) -> Floats:
        x = words[batch.ids].astype(np.float32, copy=False)
        kernels.add_norm(x, positions.take(batch.positions, 0, mode="clip"), *norm)
        return x

    def linear(self, x: Floats, layer: Int8Matrix) -> Floats:
        return kernels.linear(x, self._prepared[layer], False)

    def linear_gelu(self, x: Floats, layer: Int8Matrix) -> Floats:
        return kernels.linear(x, self._prepared[layer], True)

    def linear_add_norm(
        self, x: Floats, layer: Int8Matrix, residual: Floats, norm: Affine
    ) -> Floats:
        x = self.linear(x, layer)
        kernels.add_norm(x, residual, *norm)
        return x

    def attention(self, qkv: Floats, batch: Flat, heads: int) -> Floats:
        return attend(qkv, batch.lengths, heads)

    def lstm(self, x: Floats, inputs: Int8Matrix, recurrent: Int8Matrix, batch: Flat) -> Floats:
        return kernels.lstm(self.linear(x, inputs), self._prepared[recurrent], batch.lengths)
