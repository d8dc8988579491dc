"""Labelled rows, and the rules that keep training apart from dev and test."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from elek.models.labels import Floats, Labels
from elek.models.normalise import normalise

Split = Literal["train", "dev", "test"]

# The key of the first output in `Row.known`. It is no valid label, so no category can collide.
ABUSE = ""


@dataclass(frozen=True)
class Row:
    """A text and what is known of it. An output missing from `known` is masked, not negative."""

    text: str
    known: Mapping[str, bool]
    split: Split
    weight: float = 1.0
    """How many times the row is drawn in an epoch, on average."""
    corpus: str = ""
    language: str = "und"


def split_by_hash(text: str) -> Split:
    """70/15/15 by the text's hash, so that a row keeps its side when rows are added."""
    bucket = int(hashlib.sha256(text.encode()).hexdigest(), 16) % 100
    return "train" if bucket < 70 else "dev" if bucket < 85 else "test"


def targets(rows: Sequence[Row], labels: Labels) -> Floats:
    """One column an output: 1, 0, or NaN where unknown."""
    names = (ABUSE, *labels.categories)
    table = np.array(
        [[row.known.get(name, np.nan) for name in names] for row in rows], dtype=np.float32
    ).reshape(len(rows), len(names))
    if labels.exclusive:
        table[:, 0] = 1 - table[:, 0]
    return table


@dataclass(frozen=True)
class Dataset:
    """Rows by side. Train and dev texts are normalised; test texts stay as they were given."""

    labels: Labels
    train: list[Row]
    dev: list[Row]
    test: list[Row]

    @classmethod
    def of(cls, rows: Iterable[Row], labels: Labels) -> "Dataset":
        """Sort rows into sides. A text on several sides stays only on the most held-out one."""
        sides: dict[Split, list[Row]] = {"train": [], "dev": [], "test": []}
        for row in rows:
            sides[row.split].append(row)
        held_out = {normalise(row.text) for row in sides["test"]}
        for split in ("dev", "train"):
            normalised = [replace(row, text=normalise(row.text)) for row in sides[split]]
            sides[split] = [row for row in normalised if row.text not in held_out]
            held_out.update(row.text for row in normalised)
        return cls(labels, sides["train"], sides["dev"], sides["test"])
