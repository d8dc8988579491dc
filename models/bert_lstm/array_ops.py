"""The network's operations in plain NumPy: what a fast path is checked against at load."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, ndtr, softmax

from elek.models.bert_lstm.batching import Flat
from elek.models.bert_lstm.shape import Pooling
from elek.models.bert_lstm.stored import Affine, Int8Matrix
from elek.models.labels import Floats


def _normed(x: Floats, norm: Affine) -> Floats:
    x = x - x.mean(axis=1, keepdims=True)
    spread = np.sqrt(np.square(x).mean(axis=1, keepdims=True) + norm.epsilon)
    return np.asarray(x / spread * norm.weight + norm.bias)


def _times(x: Floats, weight: Floats) -> Floats:
    # Not BLAS, whose threads would spin beside the model's own.
    return np.asarray(np.einsum("ti,oi->to", x, weight))


class ArrayOps:
    def embed(self, batch: Flat, words: NDArray[Any], positions: Floats, norm: Affine) -> Floats:
        return _normed(words[batch.ids] + positions.take(batch.positions, 0, mode="clip"), norm)

    def drop(self, x: Floats) -> Floats:
        return x

    def linear(self, x: Floats, layer: Int8Matrix) -> Floats:
        return _times(x, layer.weight()) + layer.bias

    def linear_gelu(self, x: Floats, layer: Int8Matrix) -> Floats:
        x = self.linear(x, layer)
        return np.asarray(x * ndtr(x))

    def linear_add_norm(
        self, x: Floats, layer: Int8Matrix, residual: Floats, norm: Affine
    ) -> Floats:
        return _normed(residual + self.linear(x, layer), norm)

    def attention(self, qkv: Floats, batch: Flat, heads: int) -> Floats:
        mixed = []
        for own in np.split(qkv, batch.starts[1:]):
            query, key, value = own.reshape(len(own), 3, heads, -1).transpose(1, 2, 0, 3)
            weights = softmax(query @ key.mT * query.shape[-1] ** -0.5, axis=-1)
            mixed.append((weights @ value).swapaxes(0, 1).reshape(len(own), -1))
        return np.concatenate(mixed)

    def lstm(self, x: Floats, inputs: Int8Matrix, recurrent: Int8Matrix, batch: Flat) -> Floats:
        weight, states = recurrent.weight(), []
        for own in np.split(self.linear(x, inputs) + recurrent.bias, batch.starts[1:]):
            state = cell = np.zeros((1, weight.shape[1]), np.float32)
            for gates in own:
                keep_new, keep_old, new, show = np.split(gates + _times(state, weight), 4, axis=1)
                cell = expit(keep_old) * cell + expit(keep_new) * np.tanh(new)
                states.append(state := expit(show) * np.tanh(cell))
        return np.concatenate(states)

    def pool(self, states: Floats, batch: Flat, pooling: Pooling) -> Floats:
        if pooling == "last":
            return np.asarray(states[batch.lengths.cumsum() - 1])
        return np.stack([own.max(axis=0) for own in np.split(states, batch.starts[1:])])

    def head(self, x: Floats, dense: Affine, output: Affine) -> Floats:
        return (
            _times(np.maximum(_times(x, dense.weight) + dense.bias, 0), output.weight) + output.bias
        )
