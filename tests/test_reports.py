"""Metrics, the data audit, the pages, and comparing recipes."""

import base64
import json
import random
from xml.etree import ElementTree

import numpy as np
import pytest
from bs4 import BeautifulSoup
from sklearn import metrics as reference

from elek import ElekError
from elek.cli.labelled import Source
from elek.models.labels import Labels
from elek.trainer import cookbook, metrics
from elek.trainer.audit import audit
from elek.trainer.compare import compare
from elek.trainer.corpora import papers
from elek.trainer.dataset import ABUSE, Row
from elek.trainer.experiment import Bench
from elek.trainer.scored import Scored
from tests import toy

THREE = Labels(categories=("a", "b"), exclusive=True)


def guessed(count, seed, skill=1.5):
    """Three classes, and a model that is right about two times in three."""
    chance = np.random.default_rng(seed)
    truth = chance.integers(3, size=count)
    logits = chance.normal(size=(count, 3)).round(1) + skill * np.eye(3)[truth]
    found = THREE.probabilities(logits.astype(np.float32))
    rows = [Row("", {ABUSE: at > 0, "a": at == 1, "b": at == 2}, "test") for at in truth.tolist()]
    table = np.c_[1 - found[:, 0], found[:, 1:]]
    return (
        Scored(rows, THREE, 0.5, table, np.zeros(count, bool)),
        truth,
        np.c_[1 - table[:, 0], found[:, 1:]],
    )


def test_the_measures_are_scikit_learns():
    scored, truth, found = guessed(500, 0)
    summary, said = metrics.summarise(scored, scored.single_label), found.argmax(axis=1)
    *by_class, _ = reference.precision_recall_fscore_support(truth, said)
    aucs = [reference.roc_auc_score(truth == at, found[:, at]) for at in range(3)]
    for measure, expected in zip(metrics.MEASURES[1:], [*by_class, aucs], strict=True):
        own = [getattr(each, measure).value for each in summary.classes.values()]
        assert own == pytest.approx(list(expected))
        assert getattr(summary, measure).value == pytest.approx(np.mean(expected))
    assert summary.accuracy.value == reference.accuracy_score(truth, said)
    counts = metrics.confusion(scored.classes(single_label=True))
    assert [list(row.values()) for row in counts.values()] == reference.confusion_matrix(
        truth, said
    ).tolist()


def test_the_intervals_hold_the_true_value_about_as_often_as_they_claim():
    true = metrics.summarise(guessed(40_000, 999)[0], single_label=True)
    samples = [metrics.summarise(guessed(150, seed)[0], single_label=True) for seed in range(60)]
    for measure in metrics.MEASURES:
        value, found = getattr(true, measure).value, [getattr(each, measure) for each in samples]
        assert np.mean([each.low <= value <= each.high for each in found]) >= 0.85
        assert max(each.high - each.low for each in found) < 0.2


def test_a_gain_is_paired():
    """The better model errs on the same rows, so a gain far inside either's interval is clear."""
    worse, better = (metrics.macro_f1(guessed(1000, 0, skill)[0]) for skill in (1.5, 1.6))
    same, gain = metrics.gains([worse, better])
    assert (same.low, same.high) == (0, 0)
    assert 0 < gain.low < gain.value < np.ptp(np.quantile(worse, [0.025, 0.975]))


def test_the_audit_finds_duplicates_conflicts_and_a_planted_tag():
    chance = random.Random(0)
    pairs = [(f"{text} {at}", label) for at, (text, label) in enumerate(toy.labelled(400))]
    pairs = [(t + " метка" * (x == "threat" and chance.random() < 0.2), x) for t, x in pairs]
    pairs += [("Hello!", "neutral"), ("hello", "neutral"), ("go", "neutral"), ("GO", "threat")]
    found = audit(toy.corpus(pairs)).audit
    assert (found.duplicates, found.conflicts, found.agreement) == (2, 1, None)
    signs = [(each.token, len(each.signs)) for each in found.giveaways]
    assert signs[0] == ("метка", 2)
    assert set(signs[1:]) == {("zorblat", 0), ("krexx", 0)}


def test_the_audit_finds_the_tags_of_the_kazakh_corpus(corpora):
    found = audit(papers.read("kazakh-published", corpora)).audit.giveaways
    assert {each.token for each in found[:3]} == {"propaganda", "radicalization", "recruitment"}


def read(path, **columns):
    given = dict.fromkeys(Source.__dataclass_fields__) | {"files": [path]} | columns
    return Source(**given).read()


# They agree on 35 of 50, and would on 25 by chance.
VOTES = [("ok", "ok")] * 20 + [("ok", "rude")] * 5 + [("rude", "ok")] * 10 + [("rude", "rude")] * 15


@pytest.mark.parametrize("layout", ["a column each", "a row each", "named"])
def test_agreement_between_annotators(layout, tmp_path):
    rows, columns = [(f"text {at}", a, b.upper(), a) for at, (a, b) in enumerate(VOTES)], {}
    header = "text,Annotator 1,annotator_2,label"
    if layout == "a row each":
        header = "text,label,Annotator"
        rows = [row for text, a, b, _ in rows for row in ((text, a, "Ann"), (text, b, "Bo"))]
    if layout == "named":
        header, columns = "text,ann,bo,label", {"annotator_columns": ["ann", "bo"]}
    agreement = audit(
        read(toy.write_csv(tmp_path / "a.csv", rows, header), **columns)
    ).audit.agreement
    assert (agreement.annotators, agreement.kappa) == (2, pytest.approx(0.4))


def test_without_a_label_the_majority_decides_and_a_tie_is_left_out(tmp_path):
    rows = [("one", "ok", "rude", "Rude"), ("two", "ok", "ok", ""), ("three", "ok", "rude", "")]
    corpus = read(toy.write_csv(tmp_path / "a.csv", rows, "text,rater1,rater2,rater3"))
    assert [(row.text, row.label) for row in corpus.rows] == [("one", "rude"), ("two", "")]


def test_a_column_may_give_the_split(tmp_path):
    rows = [(f"text {at}", str(at % 2), "Test" if at < 10 else "train") for at in range(200)]
    path = toy.write_csv(tmp_path / "a.csv", rows, "text,label,part")
    corpus = Bench(read(path, split_column="part"), cookbook.named("wu-svm")).corpus
    assert [row.text for row in corpus.side("test")] == [f"text {at}" for at in range(10)]
    assert 15 < len(corpus.side("dev")) < 45
    with pytest.raises(ElekError, match=r"line 2: a split is train, dev or test, not '0'"):
        read(path, split_column="label")


def test_the_page_stands_alone_and_shows_markup_as_text(tmp_path):
    hostile, odd = "<script>alert(1)</script> the cat", "$\\bad{<i>辱骂$"
    pairs = [(text, odd if label == "threat" else label) for text, label in toy.labelled(300)]
    pairs += [(f"{hostile} {at}", ["neutral", odd][at % 2]) for at in range(40)]
    recipe = cookbook.named("svm-rf,hash_bits=14,trees=4")
    Bench(toy.corpus(pairs), recipe).run("svm-rf", recipe, tmp_path, curve=True)

    page = BeautifulSoup((tmp_path / "report.html").read_text(encoding="utf-8"), "html.parser")
    assert not page.select("script, i, link, [href^=http]")
    assert hostile in page.text
    images = {image["alt"]: image["src"] for image in page.select("img")}
    assert set(images) == {
        "ROC",
        "Precision and recall",
        "Calibration",
        "Rows by label",
        "Length by label",
        "Learning curve by training rows",
    }
    drawing = base64.b64decode(images["ROC"].removeprefix("data:image/svg+xml;base64,"))
    assert odd in ElementTree.fromstring(drawing).itertext()
    assert "the cat" not in (tmp_path / "metrics.json").read_text(encoding="utf-8")


def test_recipes_are_compared_on_one_split_and_kept_when_finished(elek, tmp_path):
    pairs = toy.labelled(300)
    names = ["bolatbek-naive-bayes,ngrams=2-3,hash_bits=14", "svm-rf,hash_bits=14,trees=4"]
    data = toy.write_csv(tmp_path / "data.csv", pairs)
    printed = elek("compare", data, "--recipe", names[0], "--recipe", names[1], "-o", "out").stdout
    first, second = json.loads((tmp_path / "out/metrics.json").read_text())["recipes"].values()
    totals = [
        {name: sum(row.values()) for name, row in each["metrics"]["confusion"].items()}
        for each in (first, second)
    ]
    assert totals[0] == totals[1]
    assert second["gain"]["low"] > 0
    page = BeautifulSoup((tmp_path / "out/report.html").read_text(encoding="utf-8"), "html.parser")
    assert len(page.select("a")) == 2

    made = (tmp_path / "out" / names[1] / "metrics.json").stat().st_mtime_ns
    recipes = {name: cookbook.named(name) for name in names}
    assert compare(read(data), recipes, tmp_path / "out", overwrite=False) == printed
    assert (tmp_path / "out" / names[1] / "metrics.json").stat().st_mtime_ns == made
    with pytest.raises(ElekError, match=r"other rows or settings; add --overwrite"):
        compare(toy.corpus(pairs[1:]), recipes, tmp_path / "out", overwrite=False)
