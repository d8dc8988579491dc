"""`elek evaluate --checks`, the disguises, and the augmentation that draws on them."""

import json
from pathlib import Path
from random import Random

import numpy as np
import pytest

from elek import Moderator
from elek.models.normalise import normalise
from elek.trainer import augment, checks, feeds, suite
from elek.trainer.corpora import catalogue, opinions
from elek.trainer.dataset import ABUSE, Row
from elek.trainer.disguises import DISGUISES
from elek.trainer.recipes import Features
from elek.trainer.scored import Scored
from tests import toy

SAMPLES = {
    "en": "yesterday another parcel arrived late because nobody called",
    "ru": "вчера посылка опять пришла поздно потому что никто не позвонил",
    "kk": "кеше сәлемдеме тағы кешігіп келді өйткені ешкім қоңырау шалмады",
    "zh": "昨天包裹又来晚了,因为没有人给这边打电话,我们等了很长时间",
}
UNDONE = {"invisible characters", "styled letters", "traditional characters"}


@pytest.mark.parametrize("name", DISGUISES)
def test_a_disguise_changes_each_of_its_languages(name):
    for language in DISGUISES[name].languages:
        text = SAMPLES[language]
        changed = {DISGUISES[name].apply(text, Random(seed)) for seed in range(5)}
        assert changed - {text}
        assert name not in UNDONE or {normalise(each) for each in changed} == {text}


def test_homophones_share_features_only_with_pinyin():
    def shared(pinyin):
        grams = Features(pinyin=pinyin).grams
        return set.intersection(*(set(grams.counts([text]).columns) for text in ("油箱", "邮乡")))

    assert len(shared(pinyin=True) - shared(pinyin=False)) == 1


def test_an_identity_is_swapped_throughout_a_text():
    rows = [Row("women help women", {ABUSE: True}, "train", 200, language="en")]
    halves = [row.text.split(" help ") for row in augment.draw(rows, 0, vary=True)]
    swapped = [both for both in halves if both[0] in ("jews", "arabs", "men", "hindus", "asians")]
    assert swapped
    assert all(both[-1].startswith(both[0][:2]) for both in swapped)


def test_a_long_text_holds_what_is_put_inside_it():
    fillers = [Row(text, {}, "test") for text in SAMPLES.values()]
    texts = [feeds.long_text(fillers, Random(seed), "NEEDLE") for seed in range(30)]
    assert all(3900 < len(text) <= feeds.LONG for text in texts)
    assert np.ptp([text.index("NEEDLE") for text in texts]) > 3000


def test_calibration_error_is_that_of_a_feed():
    chance = np.random.default_rng(0)
    abusive, harmless = chance.normal(2, 2, 200_000), chance.normal(-2, 2, 200_000)

    def error(shift):
        return checks.calibration_error(
            *(1 / (1 + np.exp(-x - shift)) for x in (abusive, harmless))
        )

    assert error(np.log(0.05 / 0.95)) < 0.01
    assert error(0) > 0.3


def test_the_checks_see_what_a_model_misses(bundle):
    corpus = toy.corpus(toy.labelled(300, seed=5))
    rows = [Row(row.text, row.known, "test", corpus="toy", language="en") for row in corpus.rows]
    moderator = Moderator.load(bundle)
    found = checks.run(moderator, Scored.served(moderator, rows))
    plain, invisible = found.disguises["invisible characters"].recall
    assert plain == invisible > 0.9
    assert "homophones" not in found.disguises
    assert found.long_texts["en"].recall[0] > 0.9
    assert found.behaviours["threat"]["ru"] < 0.7


def test_the_command_needs_no_data(elek, light_bundle):
    shown = elek("evaluate", "--checks", "--model", light_bundle).stdout
    assert all(title in shown for title in ("zh_identity_check", "## Disguises", "## Long posts"))
    assert "Behaviour suite" in Path("elek-report/report.html").read_text()
    assert (
        len(json.loads(Path("elek-report/metrics.json").read_bytes())["checks"]["disguises"]) == 11
    )


def test_nothing_that_is_measured_on_is_trained_on():
    measured = {normalise(row.text) for row in suite.corpus().rows}
    assert measured.isdisjoint(normalise(row.text) for row in catalogue.written())


def test_a_models_opinion_never_touches_a_test_row_or_peoples_yes(corpora):
    for name in opinions.CORPORA:
        rows = list(catalogue.read_one(name, corpora))
        changed = [a for a, b in zip(rows, opinions.advised(rows), strict=True) if a != b]
        assert len(changed) > 1000
        assert not any(row.split == "test" or any(row.known.values()) for row in changed)
