"""The one training loop, for every network. A second run resumes from its checkpoint, and ends
with the weights that the first would have reached.
"""

import copy
import hashlib
import logging
import re
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from elek.trainer import augment
from elek.trainer.devices import best_device
from elek.trainer.epochs import Encode, Encoded, mixed_precision
from elek.trainer.journal import Epoch, Progress
from elek.trainer.loss import anchored_loss
from elek.trainer.ops import TrainingOps
from elek.trainer.recipes import Schedule
from elek.trainer.run import CHECKPOINT, Run

_SAVE_EVERY = 120.0
_PRETRAINED = re.compile(r"(?:^|\.)(?:positions|input_norm|layers)\b")
_MOST_DEV_ROWS = 2000

log = logging.getLogger(__name__)


class _Training:
    """A network with its optimiser, and all else that a checkpoint holds."""

    def __init__(self, network: nn.Module, schedule: Schedule, device: torch.device) -> None:
        self.network, self.schedule = network.to(device), schedule
        named = list(network.named_parameters())
        groups = [
            {"params": [p for name, p in named if bool(_PRETRAINED.search(name)) == pretrained]}
            for pretrained in (True, False)
        ]
        self.optimiser = torch.optim.AdamW(groups, weight_decay=schedule.weight_decay, fused=True)
        # Gradients underflow in fp16, though not in bf16.
        self.scaler = torch.GradScaler(device.type, enabled=mixed_precision(device) == torch.half)
        widest = max(p.shape[-1] for _, p in named)
        self.ops = TrainingOps(schedule.dropout, widest, device)
        self.epochs: list[Epoch] = []
        self.losses: list[float] = []
        """Of each step that the current epoch has taken."""
        self.best: dict[str, Tensor] = {}
        self.earlier_seconds, self._began = 0.0, time.monotonic()

    @property
    def stale(self) -> int:
        """How many epochs have passed since the lowest dev loss."""
        return int(np.argmin([epoch.dev_loss for epoch in reversed(self.epochs)] or [0]))

    @property
    def finished(self) -> bool:
        return len(self.epochs) == self.schedule.epochs or self.stale == self.schedule.patience

    def step(self, rows: Encoded, passes: list[list[int]], done: float, size: float) -> None:
        """`size` is the rows in a mean step, so that a row counts the same whatever its length."""
        schedule, total = self.schedule, 0.0
        rates = schedule.encoder_rate, schedule.head_rate
        for group, rate in zip(self.optimiser.param_groups, rates, strict=True):
            group["lr"] = rate * min(done / schedule.warm_up, (1 - done) / (1 - schedule.warm_up))
        for batch in passes:
            logits = rows.logits(batch, self.network, self.ops)
            loss = anchored_loss(logits, rows.targets[batch].to(logits.device), rows.labels) / size
            torch.autograd.backward(self.scaler.scale(loss))
            total += loss.item()
        self.scaler.unscale_(self.optimiser)
        nn.utils.clip_grad_norm_(self.network.parameters(), 1.0)
        self.scaler.step(self.optimiser)
        self.scaler.update()
        self.optimiser.zero_grad()
        self.losses.append(total)

    def end_epoch(self, dev: Encoded) -> None:
        self.epochs.append(Epoch(float(np.mean(self.losses)), *dev.measure(self.network)))
        self.losses = []
        if self.schedule.patience and not self.stale:
            self.best = copy.deepcopy(self.network.state_dict())

    def _parts(self) -> dict[str, Any]:
        return {"network": self.network, "optimiser": self.optimiser, "scaler": self.scaler}

    def save(self, path: Path) -> None:
        state = {name: part.state_dict() for name, part in self._parts().items()}
        state |= {"epochs": [*map(tuple, self.epochs)], "losses": self.losses, "best": self.best}
        state["seconds"] = self.earlier_seconds + time.monotonic() - self._began
        torch.save(state, path.with_suffix(".partial"))
        path.with_suffix(".partial").replace(path)

    def resume(self, path: Path) -> None:
        log.info("resuming from %s", path)
        state = torch.load(path, map_location="cpu", weights_only=True)
        for name, part in self._parts().items():
            if state[name]:
                part.load_state_dict(state[name])
        self.epochs = [Epoch(*epoch) for epoch in state["epochs"]]
        self.losses, self.best = state["losses"], state["best"]
        self.earlier_seconds = state["seconds"]


def fit_network(network: nn.Module, encode: Encode, schedule: Schedule, run: Run) -> None:
    """Train on the training side, and leave the network on the CPU.

    It is called as `network(packed, ops)`. Seed torch before building it.
    """
    data, recipe = run.data, run.recipe
    training = _Training(network, schedule, best_device())
    # Named after all that it depends on, so that no other run can resume from it.
    basis = data.train, data.dev, data.labels, schedule, recipe.augment, recipe.window, recipe.seed
    checkpoint = run.folder / CHECKPOINT.format(
        hashlib.sha256(repr(basis).encode()).hexdigest()[:16]
    )
    if checkpoint.exists():
        training.resume(checkpoint)

    held_out = augment.draw(data.dev, recipe.seed, vary=False)[:_MOST_DEV_ROWS]
    dev = Encoded.of(held_out or data.dev, data.labels, encode, recipe.window)
    saved, progress = time.monotonic(), None
    while not training.finished:
        number = len(training.epochs)
        drawn = augment.draw(data.train, recipe.seed + number, vary=recipe.augment)
        rows = Encoded.of(drawn, data.labels, encode, recipe.window)
        steps = rows.steps(schedule)
        for at in range(len(training.losses), len(steps)):
            done = (number + (at + 0.5) / len(steps)) / schedule.epochs
            torch.manual_seed(hash((recipe.seed, number, at)) % (1 << 32))
            training.step(rows, steps[at], done, len(drawn) / len(steps))
            progress = progress or Progress("training", done)
            progress.show(done, f", loss {np.mean(training.losses[-50:]):.3f}")
            if time.monotonic() - saved > _SAVE_EVERY:
                training.save(checkpoint)
                saved = time.monotonic()
        training.end_epoch(dev)
        training.save(checkpoint)
        saved = time.monotonic()
        log.info(
            "epoch %d: loss %.3f, dev loss %.3f, dev accuracy %.3f",
            number + 1,
            *training.epochs[-1],
        )

    if training.best:
        network.load_state_dict(training.best)
    network.cpu()
    run.journal.epochs = training.epochs
    run.journal.seconds += training.earlier_seconds
