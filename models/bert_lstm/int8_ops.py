"""The network's operations as Numba kernels. The module itself is the `Operations` of int8."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from elek.models.bert_lstm import kernels
from elek.models.bert_lstm.attention import attend
from elek.models.bert_lstm.kernels import Prepared
from elek.models.bert_lstm.stored import Affine
from elek.models.bert_lstm.team import Member, gathered
from elek.models.jit import kernel
from elek.models.labels import Floats


class Batch(NamedTuple):
    """As `Flat`. Up to the LSTM, only the member's own tokens have rows."""

    ids: NDArray[np.int64]
    positions: NDArray[np.int64]
    lengths: NDArray[np.int64]
    member: Member


@kernel
def embed(batch: Batch, words: Floats, positions: Floats, norm: Affine) -> Floats:
    own = batch.member
    x, places = np.empty((2, own.last - own.first, words.shape[1]), np.float32)
    for row, token in enumerate(range(own.first, own.last)):
        word, place = batch.ids[token], min(batch.positions[token], len(positions) - 1)
        if word >= len(words):
            raise IndexError("a token has no word vector")
        for at in range(words.shape[1]):
            x[row, at], places[row, at] = words[word, at], positions[place, at]
    kernels.add_norm(x, places, norm.weight, norm.bias, norm.epsilon)
    return x


@kernel
def drop(x: Floats) -> Floats:
    return x


@kernel
def linear(x: Floats, layer: Prepared) -> Floats:
    # For a literal, Numba would compile the whole kernel a second time.
    return kernels.linear(x, layer, np.bool_(0))


@kernel
def linear_gelu(x: Floats, layer: Prepared) -> Floats:
    return kernels.linear(x, layer, np.bool_(1))


@kernel
def linear_add_norm(x: Floats, layer: Prepared, residual: Floats, norm: Affine) -> Floats:
    x = linear(x, layer)
    kernels.add_norm(x, residual, norm.weight, norm.bias, norm.epsilon)
    return x


@kernel
def attention(qkv: Floats, batch: Batch, heads: int) -> Floats:
    own = batch.member
    return attend(gathered(qkv, own, len(batch.ids)), batch.lengths, heads, own.first, own.last)


@kernel
def lstm(x: Floats, inputs: Prepared, recurrent: Prepared, batch: Batch) -> Floats:
    """Its steps cannot be shared, so every member takes them all."""
    gates = gathered(linear(x, inputs), batch.member, len(batch.ids))
    return kernels.lstm(gates, recurrent, batch.lengths)


@kernel
def pool(states: Floats, batch: Batch, pooling: Any) -> Floats:
    """`pooling` is true for the highest states, none of which is under -1."""
    pooled = np.full((len(batch.lengths), states.shape[1]), -1, np.float32)
    end = 0
    for row, length in enumerate(batch.lengths):
        end += length
        for token in range(end - length if pooling else end - 1, end):
            for at in range(states.shape[1]):
                pooled[row, at] = max(pooled[row, at], states[token, at])
    return pooled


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
def head(x: Floats, dense: Affine, output: Affine) -> Floats:
    return _affine(_affine(x, dense, 0.0), output, -1e30)
