"""The bundled behaviour suite. It is model-written and model-labelled, and never trained on."""

import csv
from pathlib import Path

from elek.core.records import NEUTRAL
from elek.trainer.dataset import ABUSE, Row

SUITE = Path(__file__).with_name("examples") / "behaviour.tsv"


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
