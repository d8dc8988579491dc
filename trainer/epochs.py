"""Rows as a network takes them: windows of token ids, in batches and steps."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor, nn

from elek.models.bert_lstm.batching import token_batches
from elek.models.bert_lstm.ops import Ops
from elek.models.bert_lstm.packed import Packed
from elek.models.labels import Labels
from elek.models.windows import Windows, worst
from elek.trainer.dataset import Row, targets
from elek.trainer.devices import has_bf16
from elek.trainer.loss import accuracies, masked_loss
from elek.trainer.recipes import Schedule

Encode = Callable[[Sequence[str]], list[list[int]]]

# Rows are sorted by length only within a pool, so that a batch still mixes corpora.
_POOL = 400
_FEWEST_STEPS = 100
_SCORING_TOKENS = 2048


def mixed_precision(device: torch.device) -> torch.dtype | None:
    """The type for matrix products in training, unless it is fp32."""
    if has_bf16(device):
        return torch.bfloat16
    return torch.half if device.type == "cuda" else None


def run_network(network: nn.Module, sequences: Sequence[Sequence[int]], ops: Ops) -> Tensor:
    device = next(network.parameters()).device
    dtype = mixed_precision(device)
    with torch.autocast(device.type, dtype, enabled=dtype is not None):
        logits: Tensor = network(Packed.of(sequences, device), ops)
    return logits.float()


@torch.no_grad()
def predict(network: nn.Module, sequences: Sequence[Sequence[int]]) -> Tensor:
    """Logits for any number of sequences, in order, on the CPU."""
    lengths = [len(ids) for ids in sequences]
    batches = list(token_batches(lengths, range(len(lengths)), _SCORING_TOKENS))
    found = [run_network(network, [sequences[at] for at in batch], Ops()) for batch in batches]
    return torch.cat(found).cpu()[np.concatenate(batches).argsort()]


@dataclass(frozen=True)
class Encoded:
    """`windows` holds, for each row, the token ids of each of its windows."""

    windows: list[list[list[int]]]
    targets: Tensor
    margins: Tensor
    labels: Labels

    @classmethod
    def of(cls, rows: Sequence[Row], labels: Labels, encode: Encode, window: int) -> "Encoded":
        cut = Windows.over([row.text for row in rows], window)
        ids = encode(cut.texts)
        ends = [*cut.firsts[1:], len(ids)]
        windows = [ids[first:end] for first, end in zip(cut.firsts, ends, strict=True)]
        margins = torch.zeros(len(rows), labels.outputs)
        # A single-label model's first output is the harmless class.
        margins[:, 0] = torch.tensor([row.margin for row in rows]) * (-1 if labels.exclusive else 1)
        return cls(windows, torch.from_numpy(targets(rows, labels)), margins, labels)

    @cached_property
    def _lengths(self) -> list[int]:
        return [sum(map(len, row)) for row in self.windows]

    def _pools(self, size: int, budget: int) -> list[list[list[int]]]:
        rows = range(len(self.windows))
        return [
            list(token_batches(self._lengths, rows[at : at + size], budget)) for at in rows[::size]
        ]

    def steps(self, schedule: Schedule) -> list[list[list[int]]]:
        """For each step of the optimiser, the batches of row numbers that it sums over."""
        if schedule.batch_rows:
            return self._pools(schedule.batch_rows, schedule.batch_tokens)
        # A small set gets small batches, or it would be over in a handful of steps.
        budget = min(schedule.batch_tokens, max(sum(self._lengths) // _FEWEST_STEPS, 128))
        steps = [[batch] for pool in self._pools(_POOL, budget) for batch in pool]
        random.Random(len(self.windows)).shuffle(steps)
        return steps

    def _worst(self, logits: Tensor, rows: Sequence[int]) -> Tensor:
        """A row is judged by its most abusive window, as it will be when served."""
        firsts = np.cumsum([0] + [len(self.windows[row]) for row in rows[:-1]])
        found = self.labels.probabilities(logits.numpy(force=True))
        return logits[worst(self.labels.abuse(found), firsts)]

    def logits(self, batch: Sequence[int], network: nn.Module, ops: Ops) -> Tensor:
        sequences = [ids for row in batch for ids in self.windows[row]]
        logits = self._worst(run_network(network, sequences, ops), batch)
        return logits - self.margins[list(batch)].to(logits.device)

    def measure(self, network: nn.Module) -> tuple[float, float]:
        """The mean loss and the accuracy over all the rows."""
        every = predict(network, [ids for row in self.windows for ids in row])
        logits = self._worst(every, range(len(self.windows)))
        found = self.labels.probabilities(logits.numpy())
        loss = masked_loss(logits, self.targets, self.labels).item() / len(logits)
        return loss, float(accuracies(found, self.targets.numpy(), self.labels)[0])
