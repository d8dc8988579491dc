"""The packed network against `transformers` and torch's LSTM, and each fast path against it."""

import multiprocessing
import random
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from elek import ElekError, Moderator
from elek.models.bert_lstm import engine, int8
from elek.models.bert_lstm.batching import token_batches
from elek.models.bert_lstm.ops import Ops
from elek.models.bert_lstm.packed import Packed
from elek.models.bert_lstm.pretrained import Pretrained
from elek.models.bert_lstm.torch_path import TorchPath
from elek.models.bundle import Bundle
from elek.models.loading import read_network
from tests import toy

CPU = torch.device("cpu")
SEQUENCES = [[0, 5, 9, 2], [0, *range(4, 40), 2], [0, 2]]
PATHS = [("cpu", "int8"), ("cpu", "bf16"), ("cpu", "fp16"), ("auto", "auto")]
PATHS += [("cuda", "fp16"), ("cuda", "fp32")] if torch.cuda.is_available() else []


def scores(moderator, texts):
    return np.array([[v.score, *v.categories.values()] for v in moderator.score(texts)])


@pytest.mark.parametrize(
    "kind", ["bert", "distilbert", "electra", "roberta", "xlm-roberta", "camembert"]
)
@torch.no_grad()
def test_the_encoder_agrees_with_transformers(kind, tmp_path):
    theirs = toy.save_encoder(tmp_path, kind)
    ours = Pretrained.find(str(tmp_path)).network(outputs=2)
    expected = [theirs(torch.tensor([ids])).last_hidden_state[0] for ids in SEQUENCES]
    found = ours.encode(Packed.of(SEQUENCES, CPU), Ops())
    torch.testing.assert_close(found, torch.cat(expected), atol=1e-4, rtol=0)


def test_an_encoder_of_another_design_is_refused(tmp_path):
    toy.save_encoder(tmp_path, hidden_act="relu")
    with pytest.raises(ElekError, match="not supported"):
        Pretrained.find(str(tmp_path)).network(outputs=2)


@torch.no_grad()
def test_the_lstm_agrees_with_torch_on_each_sequence_alone(encoder):
    network = Pretrained.find(str(encoder)).network(outputs=2)
    lstm = torch.nn.LSTM(network.shape.width, 256)
    lstm.weight_ih_l0, lstm.bias_ih_l0 = network.gates.weight, network.gates.bias
    lstm.weight_hh_l0, lstm.bias_hh_l0 = network.recurrent.weight, network.recurrent.bias
    inputs = [torch.randn(len(ids), network.shape.width) for ids in SEQUENCES]
    batch, expected = Packed.of(SEQUENCES, CPU), [lstm(x)[0] for x in inputs]
    found = Ops().lstm(torch.cat(inputs), network.gates, network.recurrent, batch)
    torch.testing.assert_close(found, torch.cat(expected))
    torch.testing.assert_close(batch.highest(found), torch.stack([x.amax(0) for x in expected]))
    torch.testing.assert_close(batch.last(found), torch.stack([x[-1] for x in expected]))


@torch.no_grad()
def test_tokens_past_the_last_position_are_still_read(encoder):
    network = Pretrained.find(str(encoder)).network(outputs=2)
    first, second = network(Packed.of([[5] * 200 + [6], [5] * 200 + [7]], CPU), Ops())
    assert not torch.allclose(first, second)


@given(st.lists(st.integers(1, 600), max_size=40))
def test_batches_hold_every_row_once_within_the_budget(lengths):
    batches = list(token_batches(lengths, range(len(lengths)), 512))
    assert sorted(row for batch in batches for row in batch) == list(range(len(lengths)))
    assert all(len(batch) == 1 or sum(lengths[row] for row in batch) <= 512 for batch in batches)


@pytest.mark.parametrize(("device", "precision"), PATHS)
def test_a_fast_path_agrees_with_fp32_in_any_batch(bundle, device, precision):
    texts = [text for text, _ in toy.labelled(200, seed=7)]
    texts.append(" ".join(toy.sentence(random.Random(seed)) for seed in range(60)))
    expected = scores(Moderator.load(bundle, cascade=False, device="cpu", precision="fp32"), texts)
    fast = Moderator.load(bundle, cascade=False, device=device, precision=precision, threads=2)
    assert precision in ("auto", fast.ensemble.scorers["bert-lstm"].path.precision)
    assert np.abs(scores(fast, texts) - expected).max() < 0.02
    assert np.abs(np.vstack([scores(fast, [text]) for text in texts]) - expected).max() < 0.02


def test_a_path_that_is_wrong_on_this_machine_is_not_used(bundle, monkeypatch, caplog):
    monkeypatch.setattr(int8, "_logits", lambda *given, right=int8._logits: -right(*given))
    monkeypatch.setattr(engine, "_PROBES", [toy.CLEAN, toy.INSULT])
    moderator = Moderator.load(bundle, device="cpu", precision="int8")
    assert moderator.ensemble.scorers["bert-lstm"].path.precision == "fp32"
    assert "int8 disagrees" in caplog.text


def test_a_path_that_cannot_run_on_this_machine_is_not_used(bundle, monkeypatch, caplog):
    monkeypatch.setattr(int8, "_logits", None)
    assert Moderator.load(bundle, device="cpu", precision="int8").score([toy.INSULT])[0].flagged
    assert "int8 fails" in caplog.text


def test_a_rough_reading_stands_only_where_it_is_clearly_harmless(bundle):
    exact = Moderator.load(bundle, cascade=False).ensemble
    texts = [toy.CLEAN, toy.INSULT]

    def moved(by):
        rough = replace(exact, rough=lambda some: exact.scorers["bert-lstm"].logits(some) + by)
        plain = replace(exact, rough=None)
        return [a != b for a, b in zip(rough.read(texts), plain.read(texts), strict=True)]

    assert moved(-1) == [True, False]
    assert moved(50) == [False, False]


def test_running_out_of_memory_halves_the_batch(bundle, monkeypatch):
    forward = TorchPath(read_network(Bundle.open(bundle))[0], "fp32", "cpu", fused=False)
    expected, embed = forward(SEQUENCES), Ops.embed

    def cramped(ops, batch, *parts):
        if len(batch.lengths) > 1:
            raise torch.OutOfMemoryError
        return embed(ops, batch, *parts)

    monkeypatch.setattr(Ops, "embed", cramped)
    np.testing.assert_allclose(forward(SEQUENCES), expected, atol=1e-5)


def test_loading_leaves_the_programs_own_torch_threads_alone(bundle):
    before = torch.get_num_threads()
    Moderator.load(bundle, precision="fp32").score([toy.INSULT])
    assert torch.get_num_threads() == before


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_can_score(bundle):
    moderator = Moderator.load(bundle, device="cpu")
    fork = multiprocessing.get_context("fork")
    child = fork.Process(target=lambda: sys.exit(7 * moderator.score([toy.INSULT])[0].flagged))
    child.start()
    child.join(60)
    child.kill()
    assert child.exitcode == 7


def test_many_callers_with_a_post_each_get_their_own_answers(bundle):
    moderator = Moderator.load(bundle, cascade=False, device="cpu", threads=3)
    texts = [text for text, _ in toy.labelled(300, seed=3)]
    with ThreadPoolExecutor(8) as pool:
        found = np.vstack([*pool.map(lambda text: scores(moderator, [text]), texts)])
    np.testing.assert_allclose(found, scores(moderator, texts), atol=1e-5)
