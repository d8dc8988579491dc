"""The operations for CUDA: Triton kernels with no padding, and cuDNN's LSTM.

With `TRITON_INTERPRET=1` the same code runs on a CPU, which is how it is tested without a GPU.
"""

import torch
import triton
import triton.language as tl
from torch import Tensor, nn
from torch.nn.utils.rnn import PackedSequence

from elek.models.bert_lstm.network import Network
from elek.models.bert_lstm.ops import Ops
from elek.models.bert_lstm.packed import Packed

_TOKENS = 32


@triton.jit  # type: ignore[untyped-decorator]
def attend(
    qkv: tl.tensor,
    bounds: tl.tensor,
    mixed: tl.tensor,
    width: tl.constexpr,
    size: tl.constexpr,
    lanes: tl.constexpr,
    tokens: tl.constexpr,
) -> None:
    """One head of one sequence, in blocks of `tokens`, with the softmax taken as keys go by."""
    first, end = tl.load(bounds + tl.program_id(0)), tl.load(bounds + tl.program_id(0) + 1)
    block, channels = tl.arange(0, tokens), tl.arange(0, lanes)[None, :]
    head, real = tl.program_id(1) * size + channels, channels < size
    start = first
    while start < end:
        rows = (start + block)[:, None]
        query = tl.load(qkv + rows * 3 * width + head, (rows < end) & real, 0.0)
        peak = tl.full([tokens], float("-inf"), tl.float32)
        total, sums = tl.zeros([tokens], tl.float32), tl.zeros([tokens, lanes], tl.float32)
        at = first
        while at < end:
            others = (at + block)[:, None]
            place, there = qkv + others * 3 * width + head, (others < end) & real
            key, value = tl.load(place + width, there, 0.0), tl.load(place + 2 * width, there, 0.0)
            scores = tl.dot(query, tl.trans(key)) * size**-0.5
            scores = tl.where((at + block)[None, :] < end, scores, float("-inf"))
            higher = tl.maximum(peak, tl.max(scores, 1))
            weights, kept = tl.exp(scores - higher[:, None]), tl.exp(peak - higher)
            total = total * kept + tl.sum(weights, 1)
            sums = sums * kept[:, None] + tl.dot(weights.to(value.dtype), value)
            peak = higher
            at += tokens
        tl.store(mixed + rows * width + head, sums / total[:, None], (rows < end) & real)
        start += tokens


@triton.jit  # type: ignore[untyped-decorator]
def add_norm(
    x: tl.tensor,
    residual: tl.tensor,
    gains: tl.tensor,
    biases: tl.tensor,
    epsilon: tl.float32,
    width: tl.constexpr,
    lanes: tl.constexpr,
) -> None:
    """One token, in place, in fp32."""
    channels = tl.arange(0, lanes)
    real, at = channels < width, tl.program_id(0) * width + channels
    row = tl.load(x + at, real, 0.0).to(tl.float32) + tl.load(residual + at, real, 0.0).to(
        tl.float32
    )
    row = tl.where(real, row - tl.sum(row, 0) / width, 0.0)
    row = row / tl.sqrt(tl.sum(row * row, 0) / width + epsilon)
    tl.store(x + at, row * tl.load(gains + channels, real) + tl.load(biases + channels, real), real)


class FusedOps(Ops):
    """Bound to the LSTM of one fp32 network, which it copies."""

    def __init__(self, network: Network) -> None:
        shape, layers = network.shape, {"ih": network.gates, "hh": network.recurrent}
        self._lstm = nn.LSTM(shape.width, shape.lstm, device="meta").requires_grad_(False).eval()
        self._lstm.to_empty(device=network.positions.device).load_state_dict(
            {
                f"{role}_{side}_l0": getattr(layer, role)
                for side, layer in layers.items()
                for role in ("weight", "bias")
            }
        )

    def linear_gelu(self, x: Tensor, layer: nn.Linear) -> Tensor:
        return torch._addmm_activation(layer.bias, x, layer.weight.T, use_gelu=True)

    def linear_add_norm(
        self, x: Tensor, layer: nn.Linear, residual: Tensor, norm: nn.LayerNorm
    ) -> Tensor:
        x = self.linear(x, layer)
        width = x.shape[1]
        after = norm.weight, norm.bias, norm.eps
        add_norm[(len(x),)](x, residual, *after, width, triton.next_power_of_2(width))
        return x

    def attention(self, qkv: Tensor, batch: Packed, heads: int) -> Tensor:
        width = qkv.shape[1] // 3
        mixed, size = qkv.new_empty(len(qkv), width), width // heads
        sizes = width, size, max(triton.next_power_of_2(size), 16), _TOKENS
        attend[(len(batch.lengths), heads)](qkv, batch.bounds, mixed, *sizes)
        return mixed

    def lstm(self, x: Tensor, inputs: nn.Linear, recurrent: nn.Linear, batch: Packed) -> Tensor:
        order, sizes = batch.by_step
        states, _ = self._lstm(
            PackedSequence(x.index_select(0, order).float(), torch.tensor(sizes))
        )
        return torch.empty_like(states.data).index_copy_(0, order, states.data)
