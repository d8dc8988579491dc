"""The operations that the network is made of, in plain torch.

They serve in fp32 and bf16. Training and CUDA subclass them.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from elek.models.bert_lstm.packed import Packed
from elek.models.bert_lstm.shape import Pooling


class Ops:
    """Each takes and gives one row a token."""

    def drop(self, x: Tensor) -> Tensor:
        """Dropout, which only training's operations apply."""
        return x

    def embed(self, batch: Packed, words: Tensor, positions: Tensor, norm: nn.LayerNorm) -> Tensor:
        places = batch.positions.clamp(max=len(positions) - 1)
        normed: Tensor = norm(words.index_select(0, batch.ids) + positions.index_select(0, places))
        return normed

    def linear(self, x: Tensor, layer: nn.Linear) -> Tensor:
        return functional.linear(x.to(layer.weight.dtype), layer.weight, layer.bias)

    def linear_gelu(self, x: Tensor, layer: nn.Linear) -> Tensor:
        return functional.gelu(self.linear(x, layer))

    def linear_add_norm(
        self, x: Tensor, layer: nn.Linear, residual: Tensor, norm: nn.LayerNorm
    ) -> Tensor:
        normed: Tensor = norm(residual + self.drop(self.linear(x, layer)))
        return normed

    def attention(self, qkv: Tensor, batch: Packed, heads: int) -> Tensor:
        """Self-attention within each sequence. Only here are sequences padded, and masked."""
        grid = batch.padded(qkv).view(*batch.mask.shape, 3, heads, -1)
        query, key, value = grid.permute(2, 0, 3, 1, 4)
        mixed = self.attend(query, key, value, batch.mask[:, None, None, :])
        return batch.unpadded(mixed.transpose(1, 2))

    def attend(self, query: Tensor, key: Tensor, value: Tensor, mask: Tensor) -> Tensor:
        return functional.scaled_dot_product_attention(query, key, value, attn_mask=mask)

    def pool(self, states: Tensor, batch: Packed, pooling: Pooling) -> Tensor:
        return batch.highest(states) if pooling == "max" else batch.last(states)

    def head(self, x: Tensor, dense: nn.Linear, output: nn.Linear) -> Tensor:
        logits: Tensor = output(functional.relu(dense(x)))
        return logits

    def lstm(self, x: Tensor, inputs: nn.Linear, recurrent: nn.Linear, batch: Packed) -> Tensor:
        # The state stays in fp32, where rounding cannot build up.
        gates, (order, sizes) = self.linear(x, inputs), batch.by_step
        state = cell = gates.new_zeros(sizes[0], recurrent.in_features, dtype=torch.float32)
        states = []
        for step in torch.split(gates.index_select(0, order).float(), sizes):
            running = len(step)
            opened = step + self.linear(state[:running], recurrent)
            keep_new, keep_old, new, show = opened.chunk(4, dim=1)
            cell = keep_old.sigmoid() * cell[:running] + keep_new.sigmoid() * new.tanh()
            state = show.sigmoid() * cell.tanh()
            states.append(state)
        every = torch.cat(states)
        return torch.empty_like(every).index_copy_(0, order, every)
