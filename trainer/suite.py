"""The bundled behaviour suite. It is model-written and model-labelled, and never trained on."""

from dataclasses import replace

from elek.core.records import NEUTRAL
from elek.trainer.corpora import catalogue
from elek.trainer.corpora.readers import own_table
from elek.trainer.dataset import ABUSE, Corpus, Row


def corpus() -> Corpus:
    """All that a model can be measured on with no data: the suite, and the identity sentences."""
    rows = [replace(row, corpus=f"{row.language}_suite") for row in read()]
    return Corpus(rows + catalogue.identity_check(), catalogue.LABELS)


def read() -> list[Row]:
    """Each row's behaviour stands as its corpus."""
    return [
        Row(text, {ABUSE: label != NEUTRAL}, "test", corpus=behaviour, language=language)
        for text, language, behaviour, label in own_table(catalogue.EXAMPLES / "behaviour.tsv")
    ]
