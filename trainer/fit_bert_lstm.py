"""The training loop of BERT+LSTM. It saves checkpoints, and a second run resumes from them."""

import hashlib
import logging
import random
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel

from elek.models import hub
from elek.models.bert_lstm.batching import Packed, token_batches
from elek.models.bert_lstm.devices import best_device, has_bf16
from elek.models.bert_lstm.network import Network
from elek.models.bert_lstm.ops import Ops
from elek.models.bert_lstm.pretrained import Pretrained, read_tokenizer
from elek.models.bert_lstm.shape import Shape
from elek.models.labels import Labels
from elek.models.windows import Windows, worst
from elek.trainer import augment
from elek.trainer.dataset import Dataset, Row, targets
from elek.trainer.loss import masked_loss
from elek.trainer.recipes import BertLstmRecipe

CHECKPOINT = "bert-lstm-{}.pt"

_SAVE_EVERY = 120.0
_HEAD = ("gates", "recurrent", "dense", "output")
# Rows are sorted by length only within a pool, so that a batch still mixes corpora.
_POOL = 400
_FEWEST_STEPS = 100

log = logging.getLogger(__name__)


class _TrainingOps(Ops):
    """Dropout from a table of masks: drawing each bit anew takes a tenth of a step on a CPU."""

    def __init__(self, dropout: float, shape: Shape, device: torch.device) -> None:
        kept = torch.rand(4096, max(shape.width, shape.lstm), device=device) >= dropout
        self._masks = kept / (1 - dropout)

    def drop(self, x: Tensor) -> Tensor:
        chosen = torch.randint(len(self._masks), (len(x),), device=x.device)
        return x * self._masks[:, : x.shape[1]].index_select(0, chosen)


@dataclass(frozen=True)
class _Epoch:
    """An epoch's rows, each as the token ids of its windows, and its batches of row numbers."""

    windows: list[list[list[int]]]
    targets: Tensor
    batches: list[list[int]]

    @classmethod
    def of(
        cls, rows: Sequence[Row], labels: Labels, tokenizer: Tokenizer, window: int, budget: int
    ) -> "_Epoch":
        cut = Windows.over([row.text for row in rows], window)
        ids = [encoding.ids for encoding in tokenizer.encode_batch_fast(cut.texts)]
        ends = [*cut.firsts[1:], len(ids)]
        windows = [ids[first:end] for first, end in zip(cut.firsts, ends, strict=True)]
        lengths = [sum(map(len, row)) for row in windows]
        # A small set gets small batches, or it would be over in a handful of steps.
        budget = min(budget, max(sum(lengths) // _FEWEST_STEPS, 128))
        batches = [
            batch
            for start in range(0, len(rows), _POOL)
            for batch in token_batches(lengths, range(start, min(start + _POOL, len(rows))), budget)
        ]
        random.Random(len(rows)).shuffle(batches)
        return cls(windows, torch.from_numpy(targets(rows, labels)), batches)

    def loss(self, batch: list[int], network: Network, ops: Ops, labels: Labels) -> Tensor:
        """A row is judged by its most abusive window, as it will be when served."""
        device = network.positions.device
        packed = Packed.of([ids for row in batch for ids in self.windows[row]], device)
        with torch.autocast(device.type, torch.bfloat16, enabled=has_bf16(device)):
            logits = network(packed, ops).float()
        firsts = np.cumsum([0] + [len(self.windows[row]) for row in batch[:-1]])
        chosen = worst(labels.abuse(labels.probabilities(logits.numpy(force=True))), firsts)
        total = masked_loss(logits[chosen], self.targets[batch].to(device), labels)
        # By the mean batch size, so that a row counts the same whatever its length.
        return total * len(self.batches) / len(self.windows)


def fit_bert_lstm(
    data: Dataset,
    encoder: Pretrained,
    recipe: BertLstmRecipe,
    *,
    window: int,
    seed: int,
    checkpoints: Path,
) -> Network:
    """Train on the training side, and give the network in fp32 on the CPU."""
    torch.manual_seed(seed)
    device = best_device()
    network = encoder.network(data.labels.outputs).to(device)
    network.words = network.words.to(device)
    tokenizer = read_tokenizer(encoder.folder / hub.TOKENIZER)
    ops = _TrainingOps(recipe.dropout, network.shape, device)
    rates = (recipe.encoder_rate, recipe.head_rate)
    groups = [
        {"params": [p for name, p in network.named_parameters() if name.startswith(_HEAD) == head]}
        for head in (False, True)
    ]
    optimiser = torch.optim.AdamW(groups, fused=True)

    # Named after all that it depends on, so that no other run can resume from it.
    digest = hashlib.sha256(repr((data.train, data.labels, recipe, window, seed)).encode())
    checkpoint = checkpoints / CHECKPOINT.format(digest.hexdigest()[:16])
    first_epoch, first_step = _resume(checkpoint, network, optimiser)

    saved, losses = time.monotonic(), []
    for number in range(first_epoch, recipe.epochs):
        rows = augment.draw(data.train, seed + number)
        epoch = _Epoch.of(rows, data.labels, tokenizer, window, recipe.batch_tokens)
        steps = len(epoch.batches)
        for step in range(first_step if number == first_epoch else 0, steps):
            done = (number + (step + 0.5) / steps) / recipe.epochs
            for group, rate in zip(optimiser.param_groups, rates, strict=True):
                group["lr"] = rate * min(done / recipe.warm_up, (1 - done) / (1 - recipe.warm_up))
            # The CPU's fused attention is several times slower backwards than the plain one.
            with sdpa_kernel(SDPBackend.MATH):
                loss = epoch.loss(epoch.batches[step], network, ops, data.labels)
            torch.autograd.backward(loss)
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimiser.step()
            optimiser.zero_grad()
            losses.append(loss.item())
            if step + 1 == steps or time.monotonic() - saved > _SAVE_EVERY:
                _save(checkpoint, network, optimiser, divmod(number * steps + step + 1, steps))
                log.info("BERT+LSTM: %.0f%% done, loss %.3f", 100 * done, np.mean(losses))
                saved, losses = time.monotonic(), []

    network.words = network.words.cpu()
    return network.cpu()


def _resume(path: Path, network: Network, optimiser: torch.optim.Optimizer) -> tuple[int, int]:
    if not path.exists():
        return 0, 0
    log.info("BERT+LSTM: resuming from %s", path)
    state = torch.load(path, map_location="cpu", weights_only=True)
    network.load_state_dict(state["network"])
    optimiser.load_state_dict(state["optimiser"])
    epoch, step = state["next"]
    return epoch, step


def _save(
    path: Path, network: Network, optimiser: torch.optim.Optimizer, following: tuple[int, int]
) -> None:
    state = {"network": network.state_dict(), "optimiser": optimiser.state_dict()}
    torch.save(state | {"next": following}, path.with_suffix(".partial"))
    path.with_suffix(".partial").replace(path)
