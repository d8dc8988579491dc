"""The operations for a CPU with VNNI: int8 matrix products, with Numba kernels between them."""

from collections.abc import Mapping
from typing import NamedTuple

import torch
from torch import Tensor, nn

from elek.models.bert_lstm import kernels
from elek.models.bert_lstm.attention import attend
from elek.models.bert_lstm.batching import Packed
from elek.models.bert_lstm.network import Network
from elek.models.bert_lstm.ops import Ops
from elek.models.bert_lstm.weights import Int8Matrix, large_layers
from elek.models.labels import Floats


class _Prepared(NamedTuple):
    integers: Tensor
    inputs: Floats
    outputs: Floats
    passes: int

    @classmethod
    def of(cls, matrix: Int8Matrix, layer: nn.Linear) -> "_Prepared":
        totals = matrix.integers.sum(dim=1) * matrix.rows
        biases = layer.bias + layer.weight @ matrix.centres
        return cls(
            matrix.integers.T.contiguous(),
            torch.stack([matrix.centres, 1 / matrix.spreads]).numpy(),
            torch.stack([matrix.rows, totals, biases]).numpy(),
            int(matrix.passes),
        )


class Int8Ops(Ops):
    """Bound to one network, whose stored `tensors` it multiplies as they are."""

    def __init__(self, network: Network, tensors: Mapping[str, Tensor]) -> None:
        self._prepared = {
            layer: _Prepared.of(Int8Matrix.read(tensors, name), layer)
            for name, layer in large_layers(network)
        }

    def _multiply(self, x: Tensor, layer: nn.Linear) -> tuple[kernels.Sums, Floats, Floats]:
        prepared = self._prepared[layer]
        integers, ranges = kernels.round_inputs(x.numpy(), prepared.inputs, prepared.passes)
        sums = torch._int_mm(torch.from_numpy(integers), prepared.integers)
        return sums.numpy(), ranges, prepared.outputs

    def linear(self, x: Tensor, layer: nn.Linear) -> Tensor:
        return torch.from_numpy(kernels.restore(*self._multiply(x, layer)))

    def linear_gelu(self, x: Tensor, layer: nn.Linear) -> Tensor:
        return torch.from_numpy(kernels.restore_gelu(*self._multiply(x, layer)))

    def linear_add_norm(
        self, x: Tensor, layer: nn.Linear, residual: Tensor, norm: nn.LayerNorm
    ) -> Tensor:
        after = residual.numpy(), norm.weight.numpy(), norm.bias.numpy(), norm.eps
        sums, ranges, outputs = self._multiply(x, layer)
        return torch.from_numpy(kernels.restore_add_norm(sums, ranges, outputs, *after))

    def attention(self, qkv: Tensor, batch: Packed, heads: int) -> Tensor:
        return torch.from_numpy(attend(qkv.numpy(), batch.lengths.numpy(), heads))
