import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.special import expit

from elek import ElekError, Moderator
from elek.models.bert_lstm.pretrained import Pretrained
from elek.models.blend import Blend, Feed
from elek.models.ensemble import Ensemble
from elek.models.labels import Labels
from elek.trainer import epochs, loop
from elek.trainer.calibrate import choose_gate, fit_blend, fit_feed
from elek.trainer.dataset import ABUSE, Dataset, Row
from elek.trainer.fit_bert_lstm import encoding
from elek.trainer.labelled import Labelled, interpret
from elek.trainer.loss import masked_loss
from elek.trainer.run import Run
from elek.trainer.train import train
from tests import toy

MULTI = Labels(categories=("a",))


def read(*cells, harmless=None):
    rows = [cell if isinstance(cell, dict) else {"label": cell} for cell in cells]
    items = [Labelled(f"text {at}", row, f"line {at}") for at, row in enumerate(rows)]
    corpus = interpret(items, list(rows[0]), harmless)
    return [row.known for row in corpus.rows], corpus.labels


def test_one_label_a_row_makes_a_single_label_model():
    known, labels = read("Spam ", "OK.", "", "ｈａｔｅ")
    assert labels == Labels(categories=("hate", "spam"), exclusive=True, harmless="ok")
    assert [facts[ABUSE] for facts in known] == [True, False, True]


def test_several_labels_in_a_row_make_a_multi_label_model():
    known, labels = read("a|b", ["a"], "neutral", "offensive")
    assert labels == Labels(categories=("a", "b"))
    assert known[1:] == [
        {ABUSE: True, "a": True, "b": False},
        {ABUSE: False, "a": False, "b": False},
        {ABUSE: True},
    ]


def test_an_empty_cell_under_a_category_is_unknown():
    known, _ = read({"a": "1", "b": ""}, {"a": 0, "b": None}, {"a": "0", "b": "0.0"})
    assert known == [{ABUSE: True, "a": True}, {"a": False}, {ABUSE: False, "a": False, "b": False}]


def test_the_harmless_label_is_never_guessed():
    with pytest.raises(ElekError, match=r"--harmless .*'green', 'red'"):
        read("red", "green")
    assert read("red", "green", harmless="Green")[1].categories == ("red",)


def test_an_unknown_label_gives_no_gradient():
    logits = torch.zeros(1, 2, requires_grad=True)
    masked_loss(logits, torch.tensor([[1, float("nan")]]), MULTI).backward()
    assert logits.grad.tolist() == [[-0.5, 0]]


def test_both_models_learn_a_category_that_most_rows_leave_unknown(toy_data, recipe, tmp_path):
    """Were unknown taken for negative, three threats in four would teach the opposite."""
    rows = [
        row if at % 4 == 0 else replace(row, known={ABUSE: row.known[ABUSE]})
        for at, row in enumerate(toy_data.train)
    ]
    longer = replace(recipe, bert_lstm=replace(recipe.bert_lstm, epochs=5))
    folder = train(Run(replace(toy_data, train=rows), longer, tmp_path)).folder
    for scorer in Moderator.load(folder).ensemble.scorers.values():
        threat, insult = scorer.logits([toy.THREAT, toy.INSULT])[:, 2]
        assert threat > 0 > insult


def test_a_text_stays_only_on_its_most_held_out_side():
    texts = {"train": ["One!", "two", "three"], "dev": ["TWO", "o n e"], "test": ["one"]}
    data = Dataset.of((Row(text, {}, side) for side in texts for text in texts[side]), MULTI)
    sides = [[row.text for row in side] for side in (data.train, data.dev, data.test)]
    assert sides == [["three"], ["two"], ["one"]]


def test_a_blend_recovers_the_true_log_odds():
    random = np.random.default_rng(0)
    signal, noise = random.normal(size=(2, 20_000, 2)).astype(np.float32)
    truth = random.random(signal.shape) < MULTI.probabilities(3 * signal - 1)
    blend = fit_blend([signal, noise], np.arange(20_000), truth.astype(np.float32), MULTI)
    np.testing.assert_allclose(blend.table, [[3, 3], [0, 0], [-1, -1]], atol=0.12)


def test_a_feeds_scale_and_threshold_come_from_ordinary_text():
    """A text is its own log-odds here, which are right for as much abuse as not."""
    chance = np.random.default_rng(0)

    class Literal:
        def logits(self, texts):
            return np.float32([[max(map(int, text.split())) / 1000 - 50] for text in texts])

    def rows(mean, abusive, corpus):
        texts = map(str, (1000 * chance.normal(50 + mean, 2, 20_000)).astype(int))
        return [Row(text, {ABUSE: abusive}, "dev", corpus=corpus) for text in texts]

    unchanged = {"svm-rf": Blend(np.float32([[1], [0]]))}
    ensemble = Ensemble({"svm-rf": Literal()}, unchanged, Labels(categories=()), 300, 0)
    feed, threshold = fit_feed(ensemble, rows(-2, False, "news") + rows(2, True, "abuse"), 0)
    assert (feed.slope, feed.shift) == pytest.approx((1, np.log(5 / 95)), abs=0.1)
    assert threshold == pytest.approx(feed(np.float32([expit(-2 + 2 * 2.576)]))[0], abs=0.04)
    assert feed.length > 0
    assert fit_feed(ensemble, rows(-2, False, "one") + rows(2, True, "one"), 0) == (Feed(), 0.5)


def test_the_gate_suits_the_hardest_corpus():
    corpora = np.repeat(["easy", "hard"], 1000)
    scores = np.concatenate([np.linspace(0.15, 0.3, 1000), np.linspace(0, 0.8, 1000)])
    assert choose_gate(scores, np.ones(2000, bool), corpora) == pytest.approx(0.008)
    assert choose_gate(scores, np.zeros(2000, bool), corpora) == 0


def test_an_interrupted_run_ends_with_the_same_weights(toy_data, recipe, tmp_path, monkeypatch):
    alone = replace(recipe, svm_rf=None)
    data, steps = replace(toy_data, train=toy_data.train[:150]), []

    def loss(*arguments):
        steps.append(None)
        if len(steps) == stop_at:
            raise KeyboardInterrupt
        return masked_loss(*arguments)

    monkeypatch.setattr(loop, "anchored_loss", loss)
    monkeypatch.setattr(loop, "_SAVE_EVERY", 0)
    stop_at = 0
    whole = train(Run(data, alone, tmp_path / "whole"))
    needed = len(steps)
    stop_at = needed + needed * 3 // 4
    with pytest.raises(KeyboardInterrupt):
        train(Run(data, alone, tmp_path / "cut"))
    resumed = train(Run(data, alone, tmp_path / "cut"))
    assert len(steps) == 2 * needed + 1
    assert resumed.manifest.files == whole.manifest.files
    assert not list(tmp_path.glob("*/*.pt"))


def test_early_stopping_keeps_the_best_epoch(toy_data, recipe, tmp_path):
    """Dev says the opposite of training, so each epoch makes its loss worse."""
    dev = [replace(row, known={k: not v for k, v in row.known.items()}) for row in toy_data.dev]
    data = replace(toy_data, train=toy_data.train[:400], dev=dev)
    patient = replace(recipe, svm_rf=None).changed({"epochs": 9, "patience": 2, "batch_rows": 32})
    run = Run(data, patient, tmp_path)
    encoder = Pretrained.find(patient.bert_lstm.encoder)
    network = encoder.network(data.labels.outputs)
    loop.fit_network(network, encoding(encoder), patient.bert_lstm, run)
    losses = [epoch.dev_loss for epoch in run.journal.epochs]
    assert len(losses) == np.argmin(losses) + 3 < 9
    kept, _ = epochs.Encoded.of(dev, data.labels, encoding(encoder), 300).measure(network)
    assert kept == pytest.approx(min(losses), abs=0.01)


def test_training_in_fp16_as_older_gpus_do(toy_data, recipe, tmp_path, monkeypatch):
    for module in (epochs, loop):
        monkeypatch.setattr(module, "mixed_precision", lambda _: torch.half)
    run = Run(toy_data, replace(recipe, svm_rf=None, augment=False), tmp_path)
    train(run)
    assert run.journal.epochs[-1].dev_accuracy > 0.95


def test_train_evaluate_and_score_from_the_command_line(elek, encoder, tmp_path):
    data = toy.write_csv(tmp_path / "data.csv", toy.labelled(600), header="Comment,Label")
    elek("train", data, "--encoder", encoder, "--epochs", 1, "-o", "mine")
    report = json.loads((tmp_path / "mine/report.json").read_text())
    assert report["corpora"]["data"]["class_accuracy"] > 0.95

    verdict = json.loads(elek("score", "--model", "mine", "--text", toy.THREAT).stdout)
    assert (verdict["label"], verdict["model"]) == ("threat", report["model"])
    assert sum(verdict["categories"].values()) == pytest.approx(verdict["score"], abs=1e-4)

    half_wrong = [(toy.THREAT, "1"), (toy.INSULT, "0"), (toy.CLEAN, "0"), (toy.CLEAN, "0")]
    elek("evaluate", toy.write_csv(tmp_path / "b.csv", half_wrong), "--model", "mine", "-o", "out")
    figures = json.loads((tmp_path / "out/report.json").read_text())["corpora"]["data"]
    assert (figures["accuracy"], figures["recall"], figures["false_alarms"]) == (0.75, 1, 1 / 3)

    saved = json.loads((tmp_path / "out/metrics.json").read_text())
    assert saved["accuracy"]["value"] == 0.75
    assert len(saved["training"]["epochs"]) == 1

    assert "--overwrite" in elek("train", data, "-o", "mine", status=1).stderr
