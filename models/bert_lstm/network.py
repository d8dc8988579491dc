"""The network, defined once, on packed sequences: encoder, LSTM, dense ReLU, output."""

from torch import Tensor, nn
from torch.nn import functional

from elek.models.bert_lstm.batching import Packed
from elek.models.bert_lstm.ops import Ops
from elek.models.bert_lstm.shape import Shape


class Layer(nn.Module):
    """One encoder layer, with query, key and value as one matrix."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.heads = shape.heads
        self.qkv = nn.Linear(shape.width, 3 * shape.width)
        self.mix = nn.Linear(shape.width, shape.width)
        self.mix_norm = nn.LayerNorm(shape.width, shape.norm_epsilon)
        self.up = nn.Linear(shape.width, shape.inner)
        self.down = nn.Linear(shape.inner, shape.width)
        self.down_norm = nn.LayerNorm(shape.width, shape.norm_epsilon)

    def forward(self, x: Tensor, batch: Packed, ops: Ops) -> Tensor:
        attended = ops.attention(ops.linear(x, self.qkv), batch, self.heads)
        x = ops.linear_add_norm(attended, self.mix, x, self.mix_norm)
        return ops.linear_add_norm(ops.linear_gelu(x, self.up), self.down, x, self.down_norm)


class Network(nn.Module):
    """Token sequences to one row of logits each.

    `words` is the encoder's table of word vectors. It is never trained and is no parameter, so it
    can stay memory-mapped and out of the bundle: it is four fifths of a multilingual encoder.
    """

    words: Tensor

    def __init__(self, shape: Shape, outputs: int, words: Tensor) -> None:
        super().__init__()
        self.shape = shape
        self.register_buffer("words", words, persistent=False)
        self.positions = nn.Parameter(words.new_zeros(shape.positions, shape.width).float())
        self.input_norm = nn.LayerNorm(shape.width, shape.norm_epsilon)
        self.layers = nn.ModuleList(Layer(shape) for _ in range(shape.layers))
        self.gates = nn.Linear(shape.width, 4 * shape.lstm)
        self.recurrent = nn.Linear(shape.lstm, 4 * shape.lstm)
        self.dense = nn.Linear(shape.lstm, shape.dense)
        self.output = nn.Linear(shape.dense, outputs)

    def encode(self, batch: Packed, ops: Ops) -> Tensor:
        """The encoder's last hidden state, one row a token."""
        # Tokens past the encoder's last position share it, and so are still read.
        places = batch.positions.clamp(max=self.shape.positions - 1)
        x = self.words.index_select(0, batch.ids) + self.positions.index_select(0, places)
        x = ops.drop(self.input_norm(x))
        for layer in self.layers:
            x = layer(x, batch, ops)
        return x

    def forward(self, batch: Packed, ops: Ops) -> Tensor:
        gates = ops.linear(self.encode(batch, ops), self.gates)
        states = ops.lstm(gates, self.recurrent, batch)
        pooled = batch.highest(states) if self.shape.pooling == "max" else batch.last(states)
        logits: Tensor = self.output(functional.relu(self.dense(ops.drop(pooled))))
        return logits
