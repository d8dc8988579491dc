"""Labels: the rule, files of them, and what they do to later verdicts."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from elek import Post
from elek.cli.wiring import load_judge
from elek.core.agreement import decide
from elek.core.authors import Authors
from elek.core.settings import Settings
from elek.core.store import retention
from elek.models.labels import Labels
from elek.models.policy import Policy
from elek.workers.inference import Inference, Sampler
from tests import made, toy
from tests.made import label

pytestmark = pytest.mark.usefixtures("own_topics")


@pytest.mark.parametrize(
    ("words", "decision"),
    [
        ("a:neutral b:threat", "threat"),
        ("a:threat b:neutral", "neutral"),
        ("a:threat b:offensive c:neutral", "threat"),
        ("a:threat b:threat c:bullying", "threat"),
        ("a:neutral b:neutral c:threat c:threat c:threat", "neutral"),
        ("a:threat b:neutral b:", "threat"),
        ("a:threat a:", None),
    ],
)
def test_the_majority_decides_and_a_tie_goes_to_the_latest(words, decision):
    said = (word.split(":") for word in words.split())
    assert decide(label("text", name or None, who) for who, name in said) == decision


@given(st.lists(st.tuples(st.sampled_from(["neutral", "threat", None]), st.sampled_from("abc"))))
def test_a_retracted_word_changes_nothing(words):
    history = [label("text", *word) for word in words]
    assert decide([*history, label("text", "threat", "d"), label("text", None, "d")]) == decide(
        history
    )


def test_a_decision_holds_at_once_in_its_channel_and_leaves_the_score(either_database):
    judge = load_judge(None, Settings.load())

    def judged(text, channel):
        [verdict] = judge.moderate([Post(id="9", text=text, channel=channel)])
        return verdict.flagged, verdict.rule, round(verdict.score)

    assert judged(toy.INSULT, "here") == (True, None, 1)
    made.publish(label(toy.INSULT, "neutral", channel="here"), label(toy.CLEAN, "threat"))
    assert judged(f"{toy.INSULT.upper()}!", "here") == (False, "label:neutral", 1)
    assert judged(toy.INSULT, "there") == (True, None, 1)
    assert judged(toy.CLEAN, "there") == (True, "label:threat", 0)
    made.publish(label(toy.INSULT, None, channel="here"))
    assert judged(toy.INSULT, "here") == (True, None, 1)
    with made.open_store() as store:
        retention.erase(store.database, text_hash=made.verdict(1, toy.CLEAN).text_hash)
    assert judged(toy.CLEAN, "there") == (False, None, 0)


def test_a_file_is_imported_once_and_can_be_retracted(elek, tmp_path):
    rows = [(toy.INSULT, "Not toxic"), (toy.CLEAN, " THREAT"), ("warm tea", "1"), ("a cat", "")]
    file = toy.write_csv(tmp_path / "labels.csv", rows, "Text,Label")
    assert "3 labels stored" in elek("label", file, "--reviewer", "dana").stderr
    assert "0 labels stored" in elek("label", file, "--reviewer", "dana").stderr
    kept = [(each["label"], each["reviewer"], each["channel"]) for each in made.records("labels")]
    assert kept == [(name, "dana", None) for name in ("neutral", "threat", "offensive")]
    assert json.loads(elek("score", "--text", toy.CLEAN).stdout)["rule"] == "label:threat"
    assert "3 labels retracted" in elek("label", file, "--reviewer", "dana", "--retract").stderr
    assert json.loads(elek("score", "--text", toy.CLEAN).stdout)["rule"] is None


def test_a_mistyped_label_imports_nothing(elek, tmp_path):
    file = toy.write_csv(tmp_path / "labels.csv", [(toy.INSULT, "threat"), (toy.CLEAN, "nuetral")])
    assert "line 3: there is no label 'nuetral'" in elek("label", file, status=1).stderr
    assert made.rows("labels") == []


def test_samples_are_few_repeatable_and_tell_nobody(configure):
    configure(sinks=[{"type": "file", "path": "alerts.jsonl"}])
    settings, told = Settings.load(), []
    posts = [Post(id=str(n), text=toy.CLEAN) for n in range(2000)]
    with made.open_store(on_alert=told.append) as store:
        stage = Inference(
            load_judge(None, settings), Authors(settings), store, sampler=Sampler(0.05)
        )
        stage.publish(posts)
        first = made.rows("alerts")
        stage.publish(posts)
    assert 70 < len(first) == len(made.rows("alerts")) < 130
    assert told == made.rows("deliveries") == []
    near, far = (made.verdict(1, score=score) for score in (0.4, 0.1))
    policy = Policy(Labels(categories=("bullying",)), 0.5)
    assert [Sampler(unsure=True).reason(each, policy) for each in (near, far)] == ["unsure", None]
