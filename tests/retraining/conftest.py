import random

import pytest

from elek import Moderator
from elek.core.settings import Settings
from elek.models.registry import Registry
from elek.trainer import suite
from elek.trainer.dataset import ABUSE, Row
from elek.trainer.retraining.cycle import run_cycle
from tests import made, toy

CODED = "quimby"


def sentences(count, *extra, seed):
    chance = random.Random(seed)
    return [toy.sentence(chance, *extra) for _ in range(count)]


def teach(word=CODED, count=80, seed=1):
    """Label a word that the toy model takes for harmless as an insult, beside plain sentences."""
    made.publish(
        *(made.label(text, "bullying") for text in sentences(count, word, seed=seed)),
        *(made.label(text, "neutral") for text in sentences(count, seed=-seed)),
    )


def flagged(texts, ref=None):
    return sum(verdict.flagged for verdict in Moderator.load(ref).score(texts)) / len(texts)


def retrain():
    with made.open_store() as store:
        return run_cycle(Settings.load(), store.database)


def registry():
    return Registry(Settings.load())


@pytest.fixture
def toy_suite(monkeypatch):
    """The bundled suite is in languages that the toy model does not speak."""
    rows = [
        Row(text, {ABUSE: label != "neutral"}, "test", corpus=label, language="und")
        for text, label in toy.labelled(200, seed=99)
    ]
    monkeypatch.setattr(suite, "read", lambda: rows)
