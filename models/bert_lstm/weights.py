"""The network as stored: its large matrices in int8, and everything else in fp32.

The int8 numbers are the model. The fp32 reference multiplies them out, so the int8 path rounds
only activations, never weights.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import torch
from torch import Tensor, nn

from elek.models.bert_lstm.network import Network
from elek.models.bert_lstm.shape import Shape


class Int8Matrix(NamedTuple):
    """A linear layer's weight, `integers * rows[:, None] / spreads`, and its input's habits."""

    integers: Tensor
    rows: Tensor
    spreads: Tensor
    """How far each input strays from its centre. Dividing by it evens out outlier channels."""
    centres: Tensor
    passes: Tensor
    """1, or 2 where rounding the input only once would move scores too far."""

    @classmethod
    def read(cls, tensors: Mapping[str, Tensor], layer: str) -> "Int8Matrix":
        return cls(*(tensors[f"{layer}.{field}"] for field in cls._fields))

    def weight(self) -> Tensor:
        return self.integers.float().mul_(self.rows[:, None]).div_(self.spreads)


def large_layers(network: Network) -> Iterator[tuple[str, nn.Linear]]:
    """The linear layers that see every token: nearly all of the weights and of the work."""
    for name, module in network.named_modules():
        if isinstance(module, nn.Linear) and name.startswith(("layers.", "gates", "recurrent")):
            yield name, module


def restore(tensors: Mapping[str, Tensor], shape: Shape, outputs: int, words: Tensor) -> Network:
    """The fp32 network of stored tensors."""
    # Building a network draws random weights, which must not disturb the program's own seed.
    with torch.random.fork_rng(devices=[]):
        network = Network(shape, outputs, words)
    large = {
        f"{name}.weight": Int8Matrix.read(tensors, name).weight()
        for name, _ in large_layers(network)
    }
    state = {name: large[name] if name in large else tensors[name] for name in network.state_dict()}
    network.load_state_dict(state, assign=True)
    return network.requires_grad_(False)
