"""A batch as torch takes it, with the views of it that padded or stepwise operations need."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from elek.models.bert_lstm.batching import Flat


@dataclass(frozen=True)
class Packed:
    """Sequences end to end. `lengths` stays on the CPU; the rest has one entry a token."""

    ids: Tensor
    positions: Tensor
    owners: Tensor
    lengths: Tensor

    @classmethod
    def of(cls, sequences: Sequence[Sequence[int]], device: torch.device) -> "Packed":
        ids, positions, lengths = Flat.of(sequences)
        owners = np.repeat(np.arange(len(lengths)), lengths)
        per_token = torch.from_numpy(np.stack([ids, positions, owners])).to(device)
        return cls(per_token[0], per_token[1], per_token[2], torch.from_numpy(lengths))

    def highest(self, x: Tensor) -> Tensor:
        """From a row a token to a row a sequence: each column's highest value."""
        pooled = x.new_zeros(len(self.lengths), x.shape[1])
        owners = self.owners[:, None].expand_as(x)
        return pooled.scatter_reduce(0, owners, x, "amax", include_self=False)

    def last(self, x: Tensor) -> Tensor:
        """The row of each sequence's last token."""
        return x.index_select(0, self.bounds[1:] - 1)

    def padded(self, x: Tensor) -> Tensor:
        """The rows in a grid of sequences by steps, with zeros after each sequence's end."""
        grid = x.new_zeros(self.mask.numel(), x.shape[1]).index_copy_(0, self.cells, x)
        return grid.view(*self.mask.shape, -1)

    def unpadded(self, grid: Tensor) -> Tensor:
        return grid.reshape(self.mask.numel(), -1).index_select(0, self.cells)

    @cached_property
    def mask(self) -> Tensor:
        """Which cells of a sequences-by-longest grid hold a token."""
        steps = torch.arange(int(self.lengths.max()))
        return (steps < self.lengths[:, None]).to(self.ids.device)

    @cached_property
    def cells(self) -> Tensor:
        """Each token's place in that grid, flattened."""
        return self.owners * self.mask.shape[1] + self.positions

    @cached_property
    def by_step(self) -> tuple[Tensor, list[int]]:
        """The tokens in the order that an LSTM takes them, and how many it takes at each step."""
        ranks = self.lengths.argsort(descending=True, stable=True).argsort().to(self.ids.device)
        order = (self.positions * len(ranks) + ranks[self.owners]).argsort()
        ended = self.lengths.bincount().cumsum(0)[:-1]
        return order, (len(self.lengths) - ended).tolist()

    @cached_property
    def bounds(self) -> Tensor:
        """Where each sequence starts, and where the last one ends."""
        return torch.cat([self.lengths.new_zeros(1), self.lengths.cumsum(0)]).to(self.ids.device)
