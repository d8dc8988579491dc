"""The model that ships: its targets on the public test splits, and its fast path."""

import random
import socket

import numpy as np
import pytest

from elek import Moderator
from elek.models.bundle import DEFAULT
from elek.trainer.corpora import catalogue
from elek.trainer.evaluate import Report, evaluate
from elek.trainer.scored import Scored

MEASURED = ("zh_cold", "kk_bolatbek2025", "ru_russe_detox", "en_dynahate_subset", "kk_ud_ktb")


@pytest.fixture(scope="module")
def moderator():
    return Moderator.load()


@pytest.fixture(scope="module")
def rows(corpora):
    return catalogue.read(corpora)


@pytest.fixture(scope="module")
def figures(moderator, rows):
    test = [row for row in rows if row.split == "test" and row.corpus in MEASURED]
    dev = [row for row in rows if row.split == "dev" and row.corpus == "zh_cold"]
    return evaluate("", *(Scored.served(moderator, side) for side in (test, dev))).corpora


def test_it_reaches_its_targets(figures):
    assert figures["zh_cold"].accuracy_at_dev_threshold >= 0.81
    assert figures["kk_bolatbek2025"].auc >= 0.97
    assert figures["ru_russe_detox"].auc >= 0.97
    assert figures["en_dynahate_subset"].auc >= 0.84
    assert figures["kk_ud_ktb"].false_alarms <= 0.05


def test_its_report_is_its_own(moderator, figures):
    report = Report.model_validate_json((DEFAULT / "report.json").read_bytes())
    assert report.model == moderator.version
    for name, measured in figures.items():
        assert report.corpora[name].false_alarms == pytest.approx(measured.false_alarms, abs=0.005)


def test_the_fast_path_agrees_with_fp32(moderator, rows):
    texts = [
        row.text for row in random.Random(0).sample([r for r in rows if r.split == "dev"], 1500)
    ]
    fast, reference = (
        np.array([(verdict.score, verdict.flagged) for verdict in each.score(texts)])
        for each in (moderator, Moderator.load(device="cpu", precision="fp32"))
    )
    assert np.abs(fast[:, 0] - reference[:, 0]).max() <= 0.02
    assert (fast[:, 1] == reference[:, 1]).mean() >= 0.995


def test_a_score_does_not_depend_on_its_batch(moderator):
    text, long = "what a silly thing to say", "這是一個很長的句子，" * 60
    assert moderator.score([text])[0].score == pytest.approx(
        moderator.score([long, text])[1].score, abs=0.02
    )


def test_a_second_start_needs_no_network(moderator, monkeypatch):
    attempts = []
    monkeypatch.setattr(socket, "getaddrinfo", lambda *host, **_: attempts.append(host) or [])
    assert (Moderator.load().version, attempts) == (moderator.version, [])
