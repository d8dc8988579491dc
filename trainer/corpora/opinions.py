"""A larger model's opinion of English rows whose labels say nothing about insults.

"Not sexist" and "not hate" can still be abusive. opinions.json holds hashes and no text;
`python -m elek.trainer.corpora.opinions CORPORA` writes it. Test rows get no opinion.
"""

import hashlib
import json
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from elek.models.labels import Floats
from elek.trainer.dataset import ABUSE, Row

CORPORA = ("en_edos", "en_dynahate_subset")
_FILE = Path(__file__).with_name("opinions.json")


def _key(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:10]


@cache
def _opinions() -> dict[str, str]:
    listed = json.loads(_FILE.read_bytes())
    return {key: opinion for opinion, keys in listed.items() for key in keys.split()}


def _is_open(row: Row) -> bool:
    return row.split != "test" and not any(row.known.values())


def advised(rows: Iterable[Row]) -> Iterator[Row]:
    """An opinion fills a gap. Against people's "not hate" it only makes the answer unknown."""
    for row in rows:
        opinion = _opinions().get(_key(row.text)) if _is_open(row) else None
        if opinion and ABUSE not in row.known:
            yield replace(row, known={**row.known, ABUSE: opinion != "clean"}, weight=0.7)
        elif opinion == "insulting" and row.split == "train":
            yield replace(row, known={name: False for name in row.known if name != ABUSE})
        else:
            yield row


def write(rows: list[Row], found: Mapping[str, Floats]) -> None:
    toxic, hateful = found["toxic"] > 0.9, found["identity_hate"] > 0.3
    unknown = np.array([ABUSE not in row.known for row in rows])
    opinions = {
        "clean": unknown & (found["toxic"] < 0.1),
        "hateful": unknown & toxic & hateful,
        "insulting": toxic & ~hateful & (np.maximum(found["insult"], found["threat"]) > 0.4),
    }
    listed = {
        opinion: " ".join(sorted({_key(rows[at].text) for at in np.flatnonzero(held)}))
        for opinion, held in opinions.items()
    }
    _FILE.write_text(json.dumps(listed, indent=0) + "\n")


if __name__ == "__main__":
    import torch

    from elek.trainer.corpora.catalogue import read_one
    from elek.trainer.corpora.detoxify import Detoxify

    asked = [row for name in CORPORA for row in read_one(name, Path(sys.argv[1])) if _is_open(row)]
    write(asked, Detoxify(torch.bfloat16).by_name([row.text for row in asked]))
