"""Labelled rows made to stand for a real feed: mostly ordinary text, and some of it long."""

from collections import defaultdict
from collections.abc import Sequence
from random import Random

from elek.trainer.dataset import ABUSE, Row

ABUSE_SHARE = 0.05
LONG = 4000
IDENTITY_CHECK = "_identity_check"


def by_language(rows: Sequence[Row], *, abusive: bool) -> dict[str, list[Row]]:
    found = defaultdict(list)
    for row in rows:
        if row.known.get(ABUSE) == abusive:
            found[row.language].append(row)
    return found


def ordinary(rows: Sequence[Row]) -> list[Row]:
    """Those of corpora that hold no abuse. The harmless rows of the others are hard by design."""
    mixed = {row.corpus for row in rows if row.known.get(ABUSE) != 0}
    return [r for r in rows if r.corpus not in mixed and not r.corpus.endswith(IDENTITY_CHECK)]


def everyday(rows: Sequence[Row]) -> dict[str, list[Row]]:
    """For each language its ordinary rows or, if it has none, all its harmless ones."""
    return by_language(rows, abusive=False) | by_language(ordinary(rows), abusive=False)


def long_text(fillers: Sequence[Row], chance: Random, inside: str = "") -> str:
    """Rows drawn at random, as sentences, up to `LONG` characters, with `inside` among them."""
    parts, room = [], LONG - len(inside)
    while (room := room - len(filler := chance.choice(fillers).text) - 2) > 0:
        parts.append(filler.rstrip(".。 "))
    parts.insert(chance.randint(0, len(parts)), inside)
    return ". ".join(filter(None, parts)) or filler
