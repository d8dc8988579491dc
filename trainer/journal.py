"""What a training run notes for its report, and how it shows that it is moving."""

import logging
import time
from collections.abc import Sequence
from typing import NamedTuple

from pydantic import BaseModel

_LOG_EVERY = 15.0

log = logging.getLogger(__name__)


class Epoch(NamedTuple):
    train_loss: float
    dev_loss: float
    dev_accuracy: float


class Size(NamedTuple):
    """Macro-F1 of a model that was fitted on so many of the training rows."""

    rows: int
    train_f1: float
    dev_f1: float


class Table(BaseModel):
    title: str
    note: str
    header: list[str]
    rows: Sequence[Sequence[str | int | float]]


class Journal(BaseModel):
    recipe: str = ""
    settings: dict[str, object] = {}
    rows: dict[str, int] = {}
    """On each side of the split."""
    seconds: float = 0
    """Of fitting and calibrating, without reading the data or making the report."""
    epochs: list[Epoch] = []
    sizes: list[Size] = []
    tables: list[Table] = []


class Progress:
    """Logs a line now and then. `start` is the share that an earlier run had done."""

    def __init__(self, task: str, start: float = 0) -> None:
        self._task, self._start = task, start
        self._began = self._shown = time.monotonic()

    def show(self, done: float, detail: str = "") -> None:
        now = time.monotonic()
        if now - self._shown >= _LOG_EVERY and done > self._start:
            self._shown = now
            left = (now - self._began) * (1 - done) / (done - self._start)
            log.info("%s: %.0f%%%s, %.0f min to go", self._task, 100 * done, detail, left / 60)
