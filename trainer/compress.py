"""Turning a trained network into the tensors that a bundle stores."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn

from elek.models.bert_lstm.batching import Packed, token_batches
from elek.models.bert_lstm.int8 import Int8Ops
from elek.models.bert_lstm.network import Network
from elek.models.bert_lstm.ops import Ops
from elek.models.bert_lstm.weights import Int8Matrix, large_layers, restore
from elek.models.labels import Labels
from elek.models.quantise import quantise

# How far the int8 path may move the log-odds of abuse, as a root mean square. The worst post in
# thousands moves ten times as far or more, and a score may move by only 0.02.
_NOISE_ALLOWED = 0.007
_CPU = torch.device("cpu")

_Sample = Sequence[Sequence[int]]


def int8_matrix(weight: Tensor, spreads: Tensor) -> tuple[Tensor, Tensor]:
    """The `integers` and `rows` of an `Int8Matrix`."""
    integers, rows = quantise((weight * spreads).numpy())
    return torch.from_numpy(integers), torch.from_numpy(rows)


def compress(network: Network, sample: _Sample, labels: Labels) -> dict[str, Tensor]:
    """`sample` is the token ids of a few hundred training texts."""
    watching = _Watching()
    with torch.no_grad():
        network(Packed.of(sample, _CPU), watching)
    tensors = dict(network.state_dict())
    for name, layer in large_layers(network):
        centres, spreads = watching.inputs[layer]
        # The square root shares the channels' unevenness equally between inputs and weights.
        spreads = spreads.sqrt()
        integers, rows = int8_matrix(tensors.pop(f"{name}.weight"), spreads)
        matrix = Int8Matrix(integers, rows, spreads, centres, passes=torch.tensor(1))
        tensors |= {f"{name}.{field}": tensor for field, tensor in matrix._asdict().items()}

    # It runs step by step, so its noise is not measured; and a second pass costs it little.
    tensors["recurrent.passes"] = torch.tensor(2)
    noise = _noise(
        restore(tensors, network.shape, labels.outputs, network.words), tensors, sample, labels
    )
    while sum(noise.values()) > _NOISE_ALLOWED**2:
        best_buy = max(noise, key=lambda name: noise[name] / tensors[f"{name}.integers"].numel())
        tensors[f"{best_buy}.passes"] = torch.tensor(2)
        del noise[best_buy]
    return tensors


class _Watching(Ops):
    """Notes the centre and the spread of each linear layer's inputs."""

    def __init__(self) -> None:
        self.inputs: dict[nn.Linear, tuple[Tensor, Tensor]] = {}

    def linear(self, x: Tensor, layer: nn.Linear) -> Tensor:
        centres = x.mean(dim=0)
        # The fourth moment follows a channel's peaks without hanging on a single one.
        spreads = (x - centres).pow(4).mean(dim=0).pow(1 / 4)
        spreads = spreads.clamp(min=float(spreads.median()) / 4 + 1e-6)
        # The LSTM's first state is zero, which leaves its bounded inputs as they are.
        self.inputs.setdefault(layer, (centres, spreads))
        return super().linear(x, layer)


class _Comparing(Ops):
    """Keeps each linear layer's output, and by how much `fast` misses it."""

    def __init__(self, fast: Ops) -> None:
        self._fast = fast
        self.outputs: dict[nn.Linear, Tensor] = {}
        self.errors: dict[nn.Linear, Tensor] = {}

    def linear(self, x: Tensor, layer: nn.Linear) -> Tensor:
        self.outputs[layer] = exact = super().linear(x, layer).requires_grad_()
        self.errors[layer] = self._fast.linear(x.detach(), layer) - exact.detach()
        return exact


def _noise(
    network: Network, tensors: Mapping[str, Tensor], sample: _Sample, labels: Labels
) -> dict[str, float]:
    """For each layer, the mean square by which its rounding moves the log-odds, to first order."""
    layers, ops = dict(large_layers(network)), _Comparing(Int8Ops(network, tensors))
    del layers["recurrent"]
    noise: dict[str, float] = defaultdict(float)
    for rows in token_batches([len(ids) for ids in sample], range(len(sample)), 2048):
        batch = Packed.of([sample[row] for row in rows], _CPU)
        logits = network(batch, ops)
        odds = logits[:, 0] - (logits[:, 1:].logsumexp(dim=1) if labels.exclusive else 0)
        slopes = torch.autograd.grad(odds.sum(), [ops.outputs[layer] for layer in layers.values()])
        for (name, layer), slope in zip(layers.items(), slopes, strict=True):
            by_token = (slope * ops.errors[layer]).sum(dim=1)
            by_text = torch.zeros(len(rows)).index_add(0, batch.owners, by_token)
            noise[name] += float(by_text.square().sum()) / len(sample)
    return noise
