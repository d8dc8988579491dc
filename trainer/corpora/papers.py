"""Single corpora with their own classes, as the two papers' experiments need them."""

import random
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from elek.core.errors import SettingsError
from elek.core.records import NEUTRAL, OFFENSIVE
from elek.models.labels import Labels
from elek.models.normalise import normalise
from elek.trainer.corpora import catalogue, readers
from elek.trainer.dataset import ABUSE, Corpus, Row, distinct, split_by_hash, stratified

_KAZAKH = Labels(categories=tuple(sorted(readers.KAZAKH_CLASSES.values())), exclusive=True)
_BINARY = Labels(categories=(OFFENSIVE,), exclusive=True, harmless=NEUTRAL)
_PAPER_SEED = 42
_WU_OFFENSIVE_SHARE = 0.731


def _kazakh_rows(folder: Path) -> Iterator[Row]:
    for text, category in readers.bolatbek_as_published(catalogue.fetch("kk_bolatbek2025", folder)):
        known = {ABUSE: bool(category)} | {name: name == category for name in _KAZAKH.categories}
        yield Row(text, known, split_by_hash(text), corpus="kk_bolatbek2025", language="kk")


def _published(folder: Path) -> Corpus:
    return Corpus(stratified(list(_kazakh_rows(folder)), _PAPER_SEED), _KAZAKH, is_split=True)


def _cleaned(folder: Path) -> Corpus:
    rows = (replace(row, text=readers.without_tags(row.text)) for row in _kazakh_rows(folder))
    return Corpus(distinct(rows, normalise), _KAZAKH, is_split=True)


def _cold(folder: Path, offensive_share: float | None = None) -> Corpus:
    rows = [
        Row(row.text, dict.fromkeys((ABUSE, OFFENSIVE), row.known[ABUSE]), row.split)
        for row in catalogue.read_one("zh_cold", folder)
    ]
    if offensive_share:
        rows = [
            row for split in ("train", "dev", "test") for row in _cut(rows, split, offensive_share)
        ]
    rows = [replace(row, corpus="zh_cold", language="zh") for row in rows]
    return Corpus(rows, _BINARY, is_split=True)


def _cut(rows: list[Row], split: str, share: float) -> list[Row]:
    """One side, with every offensive row and as many harmless ones as leave them that share."""
    offensive, harmless = (
        [row for row in rows if row.split == split and row.known[ABUSE] == side]
        for side in (True, False)
    )
    wanted = round(len(offensive) * (1 - share) / share)
    return offensive + random.Random(_PAPER_SEED).sample(harmless, wanted)


_CORPORA: dict[str, Callable[[Path], Corpus]] = {
    "kazakh": _cleaned,
    "kazakh-published": _published,
    "cold": _cold,
    "cold-73": partial(_cold, offensive_share=_WU_OFFENSIVE_SHARE),
}


def read(name: str, folder: Path) -> Corpus:
    if name not in _CORPORA:
        raise SettingsError(f"there is no corpus {name!r}; choose one of {', '.join(_CORPORA)}")
    return _CORPORA[name](folder)
