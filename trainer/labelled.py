"""Reading the labels of a user's own rows. docs/training.md shows each form."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from elek.core.errors import InputError
from elek.core.records import NEUTRAL, OFFENSIVE
from elek.models.labels import HARMLESS, Labels
from elek.models.language import detect
from elek.models.normalise import fold
from elek.trainer.dataset import ABUSE, Corpus, Row, Split, split_by_hash, train_or_dev

MOST_LABELS = 100

_MARKS = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}
_SIDES: dict[str, Split] = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("dev", "val", "valid", "validation"), "dev"),
    **dict.fromkeys(("test", "testing"), "test"),
}

log = logging.getLogger(__name__)


class Labelled(NamedTuple):
    """A text, its cells under the label columns, and where it stood."""

    text: str
    cells: Mapping[str, object]
    origin: str
    split: object = None
    """Its cell under the column that names sides."""
    annotators: Mapping[str, object] = {}
    """Its cells under one column that names the annotator, or a column of labels for each."""


def interpret(items: Iterable[Labelled], columns: Sequence[str], harmless: str | None) -> Corpus:
    """One column names each row's labels. Several columns are one category each: 1, 0 or empty."""
    items = list(items)
    if not items:
        raise InputError("there is no row with a text")
    if len(columns) > 1:
        labels = Labels(categories=tuple(columns))
        known = [_from_marks(item) for item in items]
    else:
        named = [_names(item.cells[columns[0]]) or _majority(item) for item in items]
        labels = _label_space(named, columns[0], harmless)
        known = [_from_names(names, labels) for names in named]
    if empty := [item.origin for item, facts in zip(items, known, strict=True) if not facts]:
        log.warning("%d rows have no label and are left out; the first is %s", len(empty), empty[0])
    kept = [(item, facts) for item, facts in zip(items, known, strict=True) if facts]
    if not kept:
        raise InputError(f"no row has a value under {', '.join(map(repr, columns))}")
    is_split = any(item.split is not None for item in items)
    rows = [
        Row(
            item.text,
            facts,
            _side(item) if is_split else split_by_hash(item.text),
            corpus="data",
            language=detect(item.text),
            votes=_votes(item),
        )
        for item, facts in kept
    ]
    if is_split and not any(row.split == "dev" for row in rows):
        rows = [
            replace(row, split=train_or_dev(row.text)) if row.split == "train" else row
            for row in rows
        ]
    return Corpus(rows, labels, is_split)


def _side(item: Labelled) -> Split:
    if (side := _SIDES.get("".join(_names(item.split)))) is None:
        raise InputError(
            f"{item.origin}: a split is train, dev or test, not {str(item.split)[:40]!r}"
        )
    return side


def _votes(item: Labelled) -> dict[str, str]:
    def label(*cells: object) -> str:
        return " ".join("|".join(sorted(_names(cell))) for cell in cells)

    if len(item.annotators) == 1:
        return dict.fromkeys(_names(*item.annotators.values()), label(*item.cells.values()))
    return {name: label(cell) for name, cell in item.annotators.items() if _names(cell)}


def _majority(item: Labelled) -> list[str]:
    """What more than half of a row's annotators said, if it has a column for each."""
    votes = Counter(_votes(item).values() if len(item.annotators) > 1 else ())
    return next((_names(label) for label in votes if 2 * votes[label] > votes.total()), [])


def _names(cell: object) -> list[str]:
    parts = cell if isinstance(cell, list) else re.split("[|;,]", "" if cell is None else str(cell))
    tidied = (fold(str(part)).strip(". ") for part in parts)
    # A spreadsheet may have turned 1 into 1.0.
    names = (re.sub(r"^(\d+)\.0$", r"\1", name) for name in tidied)
    return [name for name in names if name]


def _label_space(named: Sequence[list[str]], column: str, harmless: str | None) -> Labels:
    counts = Counter(name for names in named for name in names)
    if not counts:
        raise InputError(
            f"no row has a value under {column!r}; name the column with --label-column"
        )
    if len(counts) > MOST_LABELS:
        raise InputError(f"{column!r} holds {len(counts):,} labels, and the limit is {MOST_LABELS}")
    exclusive = all(len(names) <= 1 for names in named)
    found = _names(harmless) or [name for name in counts if HARMLESS.fullmatch(name)]
    if not found and (len(counts) == 1 or counts.keys() <= {OFFENSIVE, "1"}):
        found = [NEUTRAL]
    if len(found) != 1 or (harmless and found[0] not in counts):
        listed = ", ".join(repr(name[:40]) for name in sorted(counts))
        raise InputError(f"say with --harmless which label means no abuse: {listed}")
    if not harmless and found[0] == "0" and len(counts) > 2:
        log.warning("the label 0 is taken to mean no abuse; if another does, give --harmless")
    left_out = {found[0]} if exclusive else {found[0], OFFENSIVE}
    categories = tuple(sorted(counts.keys() - left_out))
    return Labels(categories=categories, exclusive=exclusive, harmless=found[0])


def _from_names(names: list[str], labels: Labels) -> dict[str, bool]:
    if not names:
        return {}
    if names == [OFFENSIVE] and not labels.exclusive:
        return {ABUSE: True}
    abusive = any(name != labels.harmless for name in names)
    return {ABUSE: abusive} | {category: category in names for category in labels.categories}


def _from_marks(item: Labelled) -> dict[str, bool]:
    known = {}
    for column, cell in item.cells.items():
        for mark in _names(cell):
            if mark not in _MARKS:
                raise InputError(
                    f"{item.origin}: {column!r} must be 1, 0 or empty, not {mark[:40]!r}"
                )
            known[column] = _MARKS[mark]
    if any(known.values()) or len(known) == len(item.cells):
        known[ABUSE] = any(known.values())
    return known
