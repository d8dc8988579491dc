"""Turning a trained network into the tensors that a bundle stores."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from elek.models.bert_lstm.batching import Packed
from elek.models.bert_lstm.network import Network
from elek.models.bert_lstm.ops import Ops
from elek.models.bert_lstm.weights import Int8Matrix, large_layers
from elek.models.quantise import quantise

# At 1 the inputs are evened out fully and the weights take all of the unevenness; at 0, none.
_SMOOTHING = 0.6


class _Watching(Ops):
    """Notes the centre and the spread of each linear layer's inputs."""

    def __init__(self) -> None:
        self.inputs: dict[nn.Linear, tuple[Tensor, Tensor]] = {}

    def linear(self, x: Tensor, layer: nn.Linear) -> Tensor:
        centres = x.mean(dim=0)
        # The fourth moment follows a channel's peaks without hanging on a single one.
        spreads = (x - centres).pow(4).mean(dim=0).pow(1 / 4)
        self.inputs[layer] = centres, spreads.clamp(min=float(spreads.median()) / 4 + 1e-6)
        return super().linear(x, layer)


@torch.no_grad()
def compress(network: Network, sample: Sequence[Sequence[int]]) -> dict[str, Tensor]:
    """`sample` is the token ids of a few hundred training texts."""
    watching = _Watching()
    network(Packed.of(sample, torch.device("cpu")), watching)
    tensors = dict(network.state_dict())
    for name, layer in large_layers(network):
        centres, spreads = watching.inputs[layer]
        spreads = spreads.pow(_SMOOTHING)
        integers, rows = quantise((tensors.pop(f"{name}.weight") * spreads).numpy())
        matrix = Int8Matrix(torch.from_numpy(integers), torch.from_numpy(rows), spreads, centres)
        tensors |= {f"{name}.{field}": tensor for field, tensor in matrix._asdict().items()}
    return tensors
