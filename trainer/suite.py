"""The bundled behaviour suite. It is model-written and model-labelled, and never trained on."""

import csv
from dataclasses import replace
from pathlib import Path

from elek.core.records import NEUTRAL
from elek.trainer.corpora import catalogue
from elek.trainer.dataset import ABUSE, Corpus, Row

SUITE = Path(__file__).with_name("examples") / "behaviour.tsv"


def corpus() -> Corpus:
    """All that a model can be measured on with no data: the suite, and the identity sentences."""
    rows = [replace(row, corpus=f"{row.language}_suite") for row in read()]
    return Corpus(rows + catalogue.identity_check(), catalogue.LABELS)


def read(path: Path | None = None) -> list[Row]:
    """Each row's behaviour stands as its corpus."""
    with (path or SUITE).open(encoding="utf-8-sig", newline="") as file:
        return [
            Row(
                cells["text"],
                {ABUSE: cells["label"] != NEUTRAL},
                "test",
                corpus=cells["behaviour"],
                language=cells["language"],
            )
            for cells in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        ]
