"""The network's parts as torch modules, which training, bf16, fp32 and CUDA use."""

from collections.abc import Iterator

import torch
from torch import Tensor, nn

from elek.models.bert_lstm import definition
from elek.models.bert_lstm.ops import Ops
from elek.models.bert_lstm.packed import Packed
from elek.models.bert_lstm.shape import Shape
from elek.models.bert_lstm.stored import Arrays


class Layer(nn.Module):
    """One encoder layer, with query, key and value as one matrix."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.qkv = nn.Linear(shape.width, 3 * shape.width)
        self.mix = nn.Linear(shape.width, shape.width)
        self.mix_norm = nn.LayerNorm(shape.width, shape.norm_epsilon)
        self.up = nn.Linear(shape.width, shape.inner)
        self.down = nn.Linear(shape.inner, shape.width)
        self.down_norm = nn.LayerNorm(shape.width, shape.norm_epsilon)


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
        return definition.encode(self, batch, ops)

    def forward(self, batch: Packed, ops: Ops) -> Tensor:
        return definition.logits(self, batch, ops)

    @classmethod
    def restore(cls, arrays: Arrays) -> "Network":
        """In fp32, and not to be trained until its parts are told to."""
        # Building a network draws random weights, which must not disturb the program's own seed.
        with torch.random.fork_rng(devices=[]):
            network = cls(arrays.shape, len(arrays.output.bias), torch.from_numpy(arrays.words))
        whole = {f"{name}.weight": matrix.weight() for name, matrix in arrays.matrices.items()}
        whole |= arrays.tensors
        network.load_state_dict({name: torch.tensor(whole[name]) for name in network.state_dict()})
        return network.requires_grad_(False)

    def large_layers(self) -> Iterator[tuple[str, nn.Linear]]:
        """The linear layers that see every token: nearly all of the weights and of the work."""
        for name, module in self.named_modules():
            if isinstance(module, nn.Linear) and name.startswith(("layers.", "gates", "recurrent")):
                yield name, module
