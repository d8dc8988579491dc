"""The network's operations as Numba kernels. The module itself is the `Operations` of int8."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from elek.models.bert_lstm import kernels
from elek.models.bert_lstm.attention import attend
from elek.models.bert_lstm.kernels import Prepared
from elek.models.bert_lstm.stored import Affine
from elek.models.bert_lstm.team import Member, meet, own_part, table
from elek.models.jit import kernel
from elek.models.labels import Floats


class Batch(NamedTuple):
    """As `Flat`, with the thread that works on it."""

    ids: NDArray[np.int64]
    positions: NDArray[np.int64]
    lengths: NDArray[np.int64]
    member: Member


class Rows(NamedTuple):
    values: Floats
    member: Member


@kernel
def embed(batch: Batch, words: Floats, positions: Floats, norm: Affine) -> Rows:
    x, places = np.empty((2, len(batch.ids), words.shape[1]), np.float32)
    for token, word in enumerate(batch.ids):
        if word >= len(words):
            raise IndexError("a token has no word vector")
        place = min(batch.positions[token], len(positions) - 1)
        for at in range(words.shape[1]):
            x[token, at], places[token, at] = words[word, at], positions[place, at]
    return Rows(kernels.add_norm(x, places, norm), batch.member)


@kernel
def drop(x: Rows) -> Rows:
    return x


@kernel
def linear(x: Rows, layer: Prepared) -> Rows:
    # For a literal, Numba would compile the whole kernel a second time.
    return Rows(kernels.linear(x.values, layer, np.bool_(0), x.member), x.member)


@kernel
def linear_gelu(x: Rows, layer: Prepared) -> Rows:
    return Rows(kernels.linear(x.values, layer, np.bool_(1), x.member), x.member)


@kernel
def linear_add_norm(x: Rows, layer: Prepared, residual: Rows, norm: Affine) -> Rows:
    return Rows(kernels.add_norm(linear(x, layer).values, residual.values, norm), x.member)


@kernel
def attention(qkv: Rows, batch: Batch, heads: int) -> Rows:
    mixed = table(qkv.member, len(qkv.values), qkv.values.shape[1] // 3)
    attend(qkv.values, batch.lengths, heads, own_part(qkv.member, heads), mixed)
    meet(qkv.member)
    return Rows(mixed, qkv.member)


@kernel
def lstm(x: Rows, inputs: Prepared, recurrent: Prepared, batch: Batch) -> Rows:
    """Its steps are too small to share, so every member takes them all."""
    return Rows(kernels.lstm(linear(x, inputs).values, recurrent, batch.lengths), x.member)


@kernel
def pool(states: Rows, batch: Batch, pooling: Any) -> Rows:
    """`pooling` is true for the highest states, none of which is under -1."""
    pooled = np.full((len(batch.lengths), states.values.shape[1]), -1, np.float32)
    end = 0
    for row, length in enumerate(batch.lengths):
        end += length
        for token in range(end - length if pooling else end - 1, end):
            for at in range(pooled.shape[1]):
                pooled[row, at] = max(pooled[row, at], states.values[token, at])
    return Rows(pooled, states.member)


@kernel
def _affine(x: Floats, layer: Affine, least: float) -> Floats:
    out = np.empty((len(x), len(layer.bias)), np.float32)
    for row in range(len(x)):
        for unit in range(len(layer.bias)):
            total = layer.bias[unit]
            for at in range(x.shape[1]):
                total += x[row, at] * layer.weight[unit, at]
            out[row, unit] = least if total < least else total
    return out


@kernel
def head(x: Rows, dense: Affine, output: Affine) -> Rows:
    return Rows(_affine(_affine(x.values, dense, 0.0), output, -1e30), x.member)
