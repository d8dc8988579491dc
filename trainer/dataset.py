"""Labelled rows, and the rules that keep training apart from dev and test."""

import hashlib
import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from elek.core.records import OFFENSIVE
from elek.models.labels import Floats, Labels
from elek.models.normalise import normalise
from elek.models.preparation import Preparation

Split = Literal["train", "dev", "test"]

# The key of the first output in `Row.known`. It is no valid label, so no category can collide.
ABUSE = ""


@dataclass(frozen=True)
class Row:
    """A text and what is known of it. An output missing from `known` is masked, not negative."""

    text: str
    known: Mapping[str, float]
    """True or False; or a probability, where a model is the teacher."""
    split: Split
    weight: float = 1.0
    """How many times the row is drawn in an epoch, on average."""
    corpus: str = ""
    language: str = "und"
    votes: Mapping[str, str] = field(default_factory=dict)
    """The label that each annotator gave, where the data says."""
    margin: float = 0
    """A network is trained as if its log-odds of abuse were lower by this much."""

    @property
    def label(self) -> str:
        """Its categories as one name; `offensive` if none is known, and empty if it is harmless."""
        found = [name for name, true in self.known.items() if true]
        return "|".join(filter(None, found)) or (OFFENSIVE if found else "")


def split_by_hash(text: str) -> Split:
    """70/15/15 by the text's hash, so that a row keeps its side when rows are added."""
    return _side(int(hashlib.sha256(text.encode()).hexdigest(), 16) % 100)


def train_or_dev(text: str) -> Split:
    """For a set that has a test side of its own and no dev."""
    return "dev" if split_by_hash(text) == "dev" else "train"


def _side(percent: float) -> Split:
    return "train" if percent < 70 else "dev" if percent < 85 else "test"


def stratified(rows: Sequence[Row], seed: int) -> list[Row]:
    """70/15/15 within each label, at random. The copies of a text go together."""
    texts = [normalise(row.text) for row in rows]
    # Sorted, so that the order of a file's rows does not matter.
    first_labels = dict(sorted(zip(texts, (row.label for row in rows), strict=True)))
    by_label = defaultdict(list)
    for text, label in first_labels.items():
        by_label[label].append(text)
    sides: dict[str, Split] = {}
    for label, own in by_label.items():
        random.Random(f"{seed} {label}").shuffle(own)
        sides |= {text: _side(100 * (at + 0.5) / len(own)) for at, text in enumerate(own)}
    return [replace(row, split=sides[text]) for row, text in zip(rows, texts, strict=True)]


def distinct(rows: Iterable[Row], key: Callable[[str], str] = str) -> list[Row]:
    """The first row of each text."""
    firsts: dict[str, Row] = {}
    for row in rows:
        firsts.setdefault(key(row.text), row)
    return list(firsts.values())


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
class Corpus:
    """Rows as they were read. Unless `is_split`, a recipe may put them on other sides."""

    rows: list[Row]
    labels: Labels
    is_split: bool = False

    def side(self, split: Split) -> list[Row]:
        return [row for row in self.rows if row.split == split]


@dataclass(frozen=True)
class Dataset:
    """Rows by side. Train and dev texts are prepared; test texts stay as they were given."""

    labels: Labels
    train: list[Row]
    dev: list[Row]
    test: list[Row]
    preparation: Preparation

    @classmethod
    def of(
        cls, rows: Iterable[Row], labels: Labels, preparation: Preparation | None = None
    ) -> "Dataset":
        """Sort rows into sides. A text on several sides stays only on the most held-out one.

        Texts are the same if a model would read them alike.
        """
        preparation = preparation or Preparation()
        sides: dict[Split, list[Row]] = {"train": [], "dev": [], "test": []}
        for row in rows:
            sides[row.split].append(row)
        held_out = {preparation.apply(row.text) for row in sides["test"]}
        for split in ("dev", "train"):
            prepared = [replace(row, text=preparation.apply(row.text)) for row in sides[split]]
            sides[split] = [row for row in prepared if row.text not in held_out]
            held_out.update(row.text for row in prepared)
        return cls(labels, sides["train"], sides["dev"], sides["test"], preparation)
