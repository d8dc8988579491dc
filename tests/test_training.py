import json
from dataclasses import replace

import numpy as np
import pytest
import torch

from elek import ElekError, Moderator
from elek.models.labels import Labels
from elek.trainer import fit_bert_lstm
from elek.trainer.calibrate import choose_gate, choose_threshold, fit_blend
from elek.trainer.dataset import ABUSE, Dataset, Row
from elek.trainer.labelled import Labelled, interpret
from elek.trainer.loss import masked_loss
from elek.trainer.train import train
from tests import toy

MULTI = Labels(categories=("a",))


def read(*cells, harmless=None):
    rows = [cell if isinstance(cell, dict) else {"label": cell} for cell in cells]
    items = [Labelled(f"text {at}", row, f"line {at}") for at, row in enumerate(rows)]
    rows, labels = interpret(items, list(rows[0]), harmless)
    return [row.known for row in rows], labels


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
    folder = train(replace(toy_data, train=rows), longer, tmp_path).folder
    for scorer in Moderator.load(folder).ensemble.scorers.values():
        threat, insult = scorer.logits([toy.THREAT, toy.INSULT])[:, 2]
        assert threat > 0 > insult


def test_a_text_stays_only_on_its_most_held_out_side():
    texts = {"train": ["One!", "two", "three"], "dev": ["TWO", "o n e"], "test": ["one"]}
    data = Dataset.of((Row(text, {}, side) for side in texts for text in texts[side]), MULTI)
    sides = [[row.text for row in side] for side in (data.train, data.dev, data.test)]
    assert sides == [["three"], ["two"], ["one"]]


def test_test_rows_do_not_change_the_model(toy_data, recipe, light_bundle, tmp_path):
    bundle = train(replace(toy_data, test=[]), replace(recipe, bert_lstm=None), tmp_path)
    name = "svm-rf.safetensors"
    assert (bundle.folder / name).read_bytes() == (light_bundle / name).read_bytes()


def test_a_blend_recovers_the_true_log_odds():
    random = np.random.default_rng(0)
    signal, noise = random.normal(size=(2, 20_000, 2)).astype(np.float32)
    truth = random.random(signal.shape) < MULTI.probabilities(3 * signal - 1)
    blend = fit_blend([signal, noise], np.arange(20_000), truth.astype(np.float32), MULTI)
    np.testing.assert_allclose(blend.table, [[3, 3], [0, 0], [-1, -1]], atol=0.12)


def test_the_threshold_suits_ordinary_text_and_the_gate_the_hardest_corpus():
    corpora = np.repeat(["easy", "hard"], 1000)
    scores = np.concatenate([np.linspace(0.15, 0.3, 1000), np.linspace(0, 0.8, 1000)])
    assert choose_threshold(scores, np.zeros(2000), corpora) == 0.79
    assert choose_threshold(scores, np.arange(2000) == 1999, corpora) == 0.5
    assert choose_gate(scores, np.ones(2000, bool), corpora) == pytest.approx(0.008)
    assert choose_gate(scores, np.zeros(2000, bool), corpora) == 0


def test_an_interrupted_run_resumes(toy_data, recipe, tmp_path, monkeypatch):
    steps = []

    def loss(*arguments):
        steps.append(None)
        if len(steps) == 150:
            raise KeyboardInterrupt
        return masked_loss(*arguments)

    monkeypatch.setattr(fit_bert_lstm, "masked_loss", loss)
    alone = replace(recipe, svm_rf=None)
    with pytest.raises(KeyboardInterrupt):
        train(toy_data, alone, tmp_path)
    train(toy_data, alone, tmp_path)
    # Two epochs of about 105 steps, and the part of the second that was lost.
    assert 230 < len(steps) < 280
    assert not list(tmp_path.glob("*.pt"))
    verdicts = Moderator.load(tmp_path).score([toy.CLEAN, toy.INSULT])
    assert [(v.flagged, v.scored_by) for v in verdicts] == [
        (False, "bert-lstm"),
        (True, "bert-lstm"),
    ]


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

    assert "--overwrite" in elek("train", data, "-o", "mine", status=1).stderr


def test_a_label_with_too_few_rows_is_named(elek, tmp_path):
    data = toy.write_csv(tmp_path / "data.csv", [*toy.labelled(100), ("once", "rare")])
    done = elek("train", data, "--recipe", "svm-rf", "-o", "mine", status=1)
    assert "too few rows to learn 'rare'" in done.stderr
