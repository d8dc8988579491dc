"""Turning a trained network into the tensors that a bundle stores."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from elek.models.bert_lstm.batching import token_batches
from elek.models.bert_lstm.network import Network
from elek.models.bert_lstm.ops import Ops
from elek.models.bert_lstm.packed import Packed
from elek.models.bert_lstm.stored import Arrays, Int8Matrix
from elek.models.labels import Labels
from elek.models.quantise import quantise

# How far the int8 path may move the log-odds of abuse, as a root mean square. The worst post in
# thousands moves ten times as far or more, and a score may move by only 0.02.
_NOISE_ALLOWED = 0.007
_CPU = torch.device("cpu")

_Sample = Sequence[Sequence[int]]


def compress(network: Network, sample: _Sample, labels: Labels) -> dict[str, NDArray[Any]]:
    """`sample` is the token ids of a few hundred training texts."""
    watching = _Watching()
    with torch.no_grad():
        network(Packed.of(sample, _CPU), watching)
    tensors = {name: tensor.numpy() for name, tensor in network.state_dict().items()}
    for name, layer in network.large_layers():
        centres, spreads = (each.numpy() for each in watching.inputs[layer])
        # The square root shares the channels' unevenness equally between inputs and weights.
        spreads = np.sqrt(spreads)
        integers, rows = quantise(tensors.pop(f"{name}.weight") * spreads)
        own = {"integers": integers, "rows": rows, "spreads": spreads, "centres": centres}
        tensors |= {f"{name}.{field}": array for field, array in own.items()}
        # The LSTM runs step by step, so its noise is not measured; and two bytes cost it little.
        tensors[f"{name}.passes"] = np.array(2 if name == "recurrent" else 1)

    noise = _noise(
        Arrays(tensors, network.shape, labels.outputs, network.words.numpy()), sample, labels
    )
    while sum(noise.values()) > _NOISE_ALLOWED**2:
        best_buy = max(noise, key=lambda name: noise[name] / tensors[f"{name}.integers"].size)
        tensors[f"{best_buy}.passes"] = np.array(2)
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
    """Keeps each linear layer's output, and by how much rounding its input to a byte moves it.

    The rounding is done here, as the machine that trains may have no kernel for bytes.
    """

    def __init__(self, matrices: Mapping[nn.Linear, Int8Matrix]) -> None:
        self._matrices = matrices
        self.outputs: dict[nn.Linear, Tensor] = {}
        self.errors: dict[nn.Linear, Tensor] = {}

    def linear(self, x: Tensor, layer: nn.Linear) -> Tensor:
        matrix = self._matrices[layer]
        even = (x.numpy(force=True) - matrix.centres) / matrix.spreads
        even -= even.min(axis=1, keepdims=True)
        step = even.max(axis=1, keepdims=True).clip(min=1e-9) / 255
        missed = ((even / step).round() * step - even) * matrix.spreads
        self.errors[layer] = torch.from_numpy(missed) @ layer.weight.T
        self.outputs[layer] = super().linear(x, layer).requires_grad_()
        return self.outputs[layer]


def _noise(arrays: Arrays, sample: _Sample, labels: Labels) -> dict[str, float]:
    """For each layer, the mean square by which its rounding moves the log-odds, to first order."""
    network = Network.restore(arrays)
    layers = dict(network.large_layers())
    ops = _Comparing({layer: arrays.matrices[name] for name, layer in layers.items()})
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
