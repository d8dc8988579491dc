"""The network, defined once: encoder, LSTM, dense ReLU, output. A path swaps only its operations.

`parts` is a `Network` of torch modules, or an `Arrays` of what a bundle stores.
"""

from typing import Any, Protocol, TypeVar

from elek.models.bert_lstm.shape import Pooling

_Rows = TypeVar("_Rows")


class Operations(Protocol[_Rows]):
    """Until `pool`, each takes and gives one row a token."""

    def embed(self, batch: Any, words: Any, positions: Any, norm: Any) -> _Rows:
        """Tokens past the encoder's last position share it, and so are still read."""

    def drop(self, x: _Rows) -> _Rows: ...

    def linear(self, x: _Rows, layer: Any) -> _Rows: ...

    def linear_gelu(self, x: _Rows, layer: Any) -> _Rows: ...

    def linear_add_norm(self, x: _Rows, layer: Any, residual: _Rows, norm: Any) -> _Rows: ...

    def attention(self, qkv: _Rows, batch: Any, heads: int) -> _Rows: ...

    def lstm(self, x: _Rows, inputs: Any, recurrent: Any, batch: Any) -> _Rows:
        """Its state after each token. Gates are in torch's order: input, forget, cell, output."""

    def pool(self, states: _Rows, batch: Any, pooling: Pooling) -> _Rows: ...

    def head(self, x: _Rows, dense: Any, output: Any) -> _Rows: ...


def encode(parts: Any, batch: Any, ops: Operations[_Rows]) -> _Rows:
    """The encoder's last hidden state, one row a token."""
    x = ops.drop(ops.embed(batch, parts.words, parts.positions, parts.input_norm))
    for layer in parts.layers:
        attended = ops.attention(ops.linear(x, layer.qkv), batch, parts.shape.heads)
        x = ops.linear_add_norm(attended, layer.mix, x, layer.mix_norm)
        x = ops.linear_add_norm(ops.linear_gelu(x, layer.up), layer.down, x, layer.down_norm)
    return x


def logits(parts: Any, batch: Any, ops: Operations[_Rows]) -> _Rows:
    """One row a sequence."""
    states = ops.lstm(encode(parts, batch, ops), parts.gates, parts.recurrent, batch)
    pooled = ops.pool(states, batch, parts.shape.pooling)
    return ops.head(ops.drop(pooled), parts.dense, parts.output)
