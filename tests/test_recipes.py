"""The papers' recipes: that they train, that they serve, and that nothing leaks into them."""

import json
import random
from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from elek import ElekError, Moderator
from elek.models.normalise import normalise
from elek.trainer import cookbook, smote
from elek.trainer.corpora import papers
from elek.trainer.dataset import ABUSE, Row, stratified
from elek.trainer.experiment import Bench
from elek.trainer.features import Vocabulary
from elek.trainer.run import Run
from elek.trainer.train import train
from tests import toy

FROM_ENCODERS = ("bolatbek-bert", "bolatbek-xlm", "bolatbek-bert-lstm", "combined-large")
BASELINES = [
    name
    for name, recipe in cookbook.RECIPES.items()
    if recipe.baseline and name not in FROM_ENCODERS
]


def quick(name, encoder=None):
    recipe = cookbook.named(name)
    changes = {"hash_bits": 14, "batch_rows": 16, "encoder": str(encoder), "trees": 10}
    changes |= {"encoder_rate": 3e-3, "epochs": 5} if name in FROM_ENCODERS else {}
    return recipe.changed({key: changes[key] for key in changes.keys() & recipe.settings.keys()})


def run(name, folder, pairs=None, encoder=None):
    recipe = quick(name, encoder)
    bench = Bench(toy.corpus(pairs or toy.labelled(400)), recipe)
    return bench.run(name, recipe, folder, curve=False).metrics


@pytest.fixture
def no_report(monkeypatch):
    """Drawing takes most of a toy run's time."""
    monkeypatch.setattr("elek.trainer.report.plots._image", lambda *_: "")


@pytest.mark.parametrize("name", [*BASELINES, "bolatbek-bert"])
def test_a_baseline_learns_and_gives_only_a_report(name, encoder, tmp_path, no_report):
    measured = run(name, tmp_path / "out", encoder=encoder)
    assert measured.auc.value > 0.85
    written = {path.name for path in (tmp_path / "out").iterdir()}
    assert written == {"metrics.json", "report.html", "report.json", "report.md"}


def test_a_baseline_takes_several_labels_a_row(tmp_path, no_report):
    measured = run(
        "bolatbek-svm", tmp_path, [*toy.labelled(400), ("zorblat krexx", "bullying|threat")]
    )
    assert measured.categories["threat"].auc.value > 0.95


def test_bolatbeks_network_is_served_with_its_last_state(encoder, tmp_path, no_report):
    run("bolatbek-bert-lstm", tmp_path, encoder=encoder)
    moderator = Moderator.load(tmp_path)
    assert moderator.bundle.manifest.shape.pooling == "last"
    assert [v.label for v in moderator.score([toy.CLEAN, toy.THREAT])] == ["neutral", "threat"]


def chinese(count):
    chance = random.Random(1)
    words = ["北京", "天气", "朋友", "学校", "电影", "音乐", "咖啡", "火车", "的"]
    pairs = []
    for _ in range(count):
        rude = chance.random() < 0.73
        chosen = chance.choices(words, k=chance.randint(3, 7)) + ["笨蛋"] * rude
        chance.shuffle(chosen)
        pairs.append(("".join(chosen), str(int(rude))))
    return pairs


def test_wus_method_from_the_command_line(elek, tmp_path):
    data = toy.write_csv(tmp_path / "weibo.csv", chinese(300))
    elek("train", data, "--recipe", "wu-svm-rf,search_rows=60", "-o", "wu")
    training = json.loads((tmp_path / "wu/metrics.json").read_text())["training"]
    tables = {table["title"]: table["rows"] for table in training["tables"]}
    assert len(tables["Grid search"]) == 3 + 3 + 6
    assert "笨蛋" in "".join(words for name, _, words in tables["Topic words"] if name == "1")
    kept = [row[1] for row in tables["Similarity threshold"]]
    assert kept == sorted(kept, reverse=True)
    assert kept[0] == training["rows"]["train"] > kept[-1]
    harmless, offensive = tables["Oversampling"]
    assert harmless[2] < harmless[3] == offensive[3] == offensive[2]
    assert [size[0] for size in training["sizes"]][-1] == training["rows"]["train"]

    text = "<b>朋友</b>，笨蛋的学校"
    verdict = json.loads(elek("score", "--model", "wu", "--text", text).stdout)
    assert verdict["flagged"]
    assert "笨蛋" in text[verdict["spans"][0]["start"] : verdict["spans"][0]["end"]]


@pytest.mark.parametrize("name", ["combined", "wu-stacking", "bolatbek-bert-lstm,stem=yes"])
def test_test_rows_change_nothing_in_a_bundle(name, encoder, tmp_path):
    """Vocabulary, filtering, oversampling, early stopping and calibration all end up in it."""
    recipe = quick(name, encoder)
    recipe = recipe.changed({"epochs": 1}) if recipe.bert_lstm else recipe
    corpus = toy.corpus(toy.labelled(300))
    kept = set(map(normalise, (row.text for row in corpus.side("test"))))
    rows = [row for row in corpus.rows if row.split == "test" or row.text not in kept]
    data = Bench(replace(corpus, rows=rows, is_split=True), recipe).dataset(recipe)
    poisoned = [
        replace(row, text=f"novel {row.text}", known=data.train[0].known) for row in data.test
    ]
    first, second = (
        train(Run(each, recipe, tmp_path / str(at) / "model"))
        for at, each in enumerate([data, replace(data, test=poisoned * 2)])
    )
    assert first.checksum == second.checksum


def test_dev_rows_reach_neither_the_vocabulary_nor_smote(tmp_path):
    recipe = quick("wu-stacking")
    data = Bench(toy.corpus(toy.labelled(300)), recipe).dataset(recipe)
    other = replace(data, dev=[replace(row, text=f"novel {row.text}") for row in data.dev])

    def seen(each):
        run = Run(each, recipe, tmp_path)
        vocabulary = Vocabulary.fit([row.text for row in run.flat_rows()], recipe.svm_rf)
        rows = smote.filtered(run.flat_rows(), vocabulary, recipe.svm_rf, run)
        assert vocabulary.matrix(["novel"]).nnz == 0
        return smote.oversampled(rows, vocabulary, recipe.svm_rf, run)[0].toarray().tolist()

    assert seen(data) == seen(other)


def test_another_seed_gives_another_model(tmp_path):
    recipes = [quick("svm-rf").changed({"seed": seed}) for seed in (1, 1, 2)]
    data = Bench(toy.corpus(toy.labelled(200)), recipes[0]).dataset(recipes[0])
    first, again, other = (train(Run(data, each, tmp_path)).checksum for each in recipes)
    assert first == again != other


@given(st.lists(st.tuples(st.text("aAb !", min_size=1, max_size=4), st.booleans())), st.integers())
def test_copies_of_a_text_never_straddle_a_stratified_split(pairs, seed):
    rows = stratified([Row(text, {ABUSE: rude}, "train") for text, rude in pairs], seed)
    sides = {(normalise(row.text), row.split) for row in rows}
    assert len(sides) == len(dict(sides))
    assert {(normalise(row.text), row.split) for row in stratified(rows[::-1], seed)} == sides


def test_a_stratified_split_keeps_each_labels_share():
    rows = [Row(f"text {at}", {ABUSE: at < 100}, "train") for at in range(1100)]
    counts = Counter((row.known[ABUSE], row.split) for row in stratified(rows, 42))
    assert [counts[True, side] for side in ("train", "dev", "test")] == [70, 15, 15]


def test_texts_that_stemming_makes_equal_do_not_straddle():
    corpus = toy.corpus([("балалар келді", "0"), ("балаларға келген", "0"), ("қала", "1")])
    rows = [
        replace(row, split=side)
        for row, side in zip(corpus.rows, ["train", "test", "train"], strict=True)
    ]
    recipe = cookbook.named("bolatbek-svm")
    data = Bench(replace(corpus, rows=rows, is_split=True), recipe).dataset(recipe)
    assert [row.text for row in data.train] == ["қала"]


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("bolatbek-svn", "did you mean bolatbek-svm"),
        ("wu", "elek compare"),
        ("svm-rf,epochs=2", "no setting 'epochs'; it has augment"),
        ("svm-rf,stem", "name=value"),
        ("svm-rf,stem=perhaps", "stem: Input should be a valid boolean"),
        ("bolatbek-svm,ngrams=3-2", "ngrams: give the shortest and the longest"),
        ("combined,cost=nan", "cost"),
    ],
)
def test_a_wrong_recipe_is_explained(spec, message):
    with pytest.raises(ElekError, match=message):
        cookbook.named(spec)


def test_groups_cover_the_papers_grids():
    recipes = [cookbook.named(name) for name in cookbook.expand("bolatbek,seed=7")]
    grid = {(r.settings["ngrams"], r.stem) for r in recipes if "estimators" in r.settings}
    assert (len(recipes), len(grid), {r.seed for r in recipes}) == (7 * 6 + 4 + 3, 6, {7})
    assert len({repr(cookbook.named(name)) for name in cookbook.expand("wu")}) == 17


@pytest.mark.parametrize(
    ("pairs", "name", "message"),
    [
        ([*toy.labelled(100), ("once", "rare")], "svm-rf", "too few rows to learn 'rare'"),
        ([(text, "Neutral") for text, _ in toy.labelled(50)], "svm-rf", "every row has the label"),
        ([(text, "spam") for text, _ in toy.labelled(50)], "wu-tree", "label 'spam'.*two classes"),
        (toy.labelled(4), "bolatbek-gru", "too few rows"),
        ([*toy.labelled(99), ("zorblat krexx", "bullying|threat")], "wu-svm-rf", "smote=none"),
    ],
)
def test_data_that_cannot_be_learnt_from_is_explained(pairs, name, message, tmp_path):
    with pytest.raises(ElekError, match=message):
        run(name, tmp_path / "out", pairs)


def test_the_papers_corpora(corpora):
    published, cleaned, cut = (
        papers.read(name, corpora) for name in ("kazakh-published", "kazakh", "cold-73")
    )
    assert len(published.rows) == 10_190
    assert len({normalise(row.text) for row in cleaned.rows}) == len(cleaned.rows) > 10_000
    assert not any("radicalization" in row.text for row in cleaned.rows)
    for side in ("train", "dev", "test"):
        offensive = [row.known[ABUSE] for row in cut.side(side)]
        assert sum(offensive) / len(offensive) == pytest.approx(0.731, abs=0.001)


def test_svm_rf_reaches_its_target_on_the_kazakh_corpus(corpora, tmp_path, no_report):
    recipe = cookbook.named("svm-rf")
    outcome = Bench(papers.read("kazakh", corpora), recipe).run("", recipe, tmp_path, curve=False)
    assert outcome.metrics.f1.value >= 0.91
