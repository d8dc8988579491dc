"""Cycles on the toy models. benchmarks/learning.py measures them on the default one."""

import re
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from elek import ElekError, Moderator
from elek.core.records import digest
from elek.core.store import aside, retention
from elek.models.normalise import normalise
from elek.models.versions import Comparison, Slice
from elek.trainer import suite
from elek.trainer.corpora import catalogue
from elek.trainer.retraining import gate
from elek.trainer.retraining.snapshot import snapshot
from tests import made, toy
from tests.retraining.conftest import CODED, flagged, registry, retrain, sentences, teach

pytestmark = pytest.mark.usefixtures("own_topics", "toy_suite")


def traffic(*extra):
    """Stored posts that nobody has labelled."""
    texts = [text for text, _ in toy.labelled(400, seed=7)] + list(extra)
    made.publish(*(made.alert(n, text, sampled="random") for n, text in enumerate(texts)))


@pytest.mark.parametrize("start", ["bundle", "light_bundle"])
def test_a_coded_word_is_learnt_and_nothing_is_forgotten(start, request, monkeypatch):
    monkeypatch.setenv("ELEK_MODEL", str(request.getfixturevalue(start)))
    unseen = sentences(50, CODED, seed=2)
    assert flagged(unseen) < 0.3
    # The word already stands in the stored feed, where the old model passed it.
    traffic(*sentences(200, CODED, seed=3))
    teach()
    version, promoted, _ = retrain()
    assert (promoted, Moderator.load().version) == (True, version.name)
    assert flagged(unseen) > 0.85
    assert flagged(sentences(50, seed=4)) < 0.1
    assert flagged(sentences(50, "zorblat", seed=5)) > 0.95
    kept = b"".join(path.read_bytes() for path in registry().folder.rglob("*") if path.is_file())
    assert CODED.encode() not in kept
    with pytest.raises(ElekError, match="has not met"):
        retrain()


def test_a_single_label_model_learns_from_a_label_with_no_class(elek, tmp_path, monkeypatch):
    elek(
        "train",
        toy.write_csv(tmp_path / "a.csv", toy.labelled(600)),
        "--recipe",
        "svm-rf",
        "-o",
        "own",
    )
    monkeypatch.setenv("ELEK_MODEL", "own")
    traffic()
    made.publish(*(made.label(text, "offensive") for text in sentences(80, CODED, seed=1)))
    assert retrain().promoted
    assert flagged(sentences(50, CODED, seed=2)) > 0.85


@pytest.mark.parametrize("both_ways", [True, False])
def test_poison_is_refused_and_set_aside_and_blocks_nothing_later(both_ways):
    traffic()
    rows = [row for row in toy.labelled(300, seed=8) if both_ways or row[1] != "neutral"]
    poison = [
        made.label(t, "threat" if name == "neutral" else "neutral", "vandal") for t, name in rows
    ]
    made.publish(*poison)
    version, promoted, set_aside = retrain()
    assert version.comparison.gain.low > 0
    assert not promoted
    assert any("on the suite" in reason for reason in version.refusals)
    assert any("flipped" in reason for reason in version.refusals) == both_ways
    assert set_aside > 0.9 * len(rows)

    made.publish(*poison)
    teach()
    assert retrain().promoted
    with made.open_store() as store:
        waiting = aside.count(store.database)
        store.label([each.model_copy(update={"via": "console"}) for each in poison[:20]])
        assert aside.count(store.database) < waiting


def test_labels_that_teach_nothing_are_no_gain():
    texts = sentences(200, seed=11)
    made.publish(
        *(
            made.label(text, "neutral")
            for text in texts
            if int(digest(normalise(text))[:8], 16) < 16**8 / 4
        )
    )
    made.publish(
        *(
            made.label(text, "threat")
            for text in texts
            if int(digest(normalise(text))[:8], 16) > 16**8 * 0.9
        )
    )
    version, promoted, _ = retrain()
    assert not promoted
    assert any("no clear gain" in reason for reason in version.refusals)


def test_promotion_can_wait_for_a_person(configure, elek):
    configure(trainer={"ask": True})
    traffic()
    teach()
    name = re.search(r"(\S+) has passed, and waits", elek("retrain").stdout)[1]
    assert Moderator.load().version != name
    elek("models", "promote", "v1")
    assert Moderator.load().version == name


def test_an_erased_label_is_in_no_later_cycle():
    teach()
    gone = digest(sentences(1, CODED, seed=1)[0])
    assert gone in {each.text_hash for each in retrain().version.lessons.values()}
    with made.open_store() as store:
        retention.erase(store.database, text_hash=gone)
    teach("wibble", seed=2)
    assert gone not in {each.text_hash for each in retrain().version.lessons.values()}


def test_too_few_labels_are_named(elek):
    assert "no label to train on" in elek("retrain", status=1).stderr
    teach(count=3)
    assert "a comparison needs 5" in elek("retrain", status=1).stderr


@settings(max_examples=15)
@given(st.integers(0, 1000), st.integers(1, 59))
def test_a_text_keeps_its_side_and_its_near_duplicates_with_it(seed, first):
    originals = [f"{digest(str(seed + n))} {digest(str(-seed - n))}" for n in range(1, 31)]
    texts = [*originals, *(f"{text} ok" for text in originals)]

    def sides(some, known):
        found = snapshot({text: [made.label(text, "threat")] for text in some}, {}, known)
        return {each.text: each.held_out for each in found}

    early = sides(texts[::-1][:first], {})
    late = sides(texts, {digest(text): side for text, side in early.items()})
    assert early.items() <= late.items()
    assert all(late[text] == late[f"{text} ok"] for text in originals)
    assert set(late.values()) == {True, False}


@pytest.mark.parametrize(
    ("rows", "before", "after", "best", "falls"),
    [
        (100, 0.9, 0.88, 0.9, False),
        (100, 0.9, 0.87, 0.9, True),
        (29, 0.9, 0.5, 0.9, False),
        (100, 0.85, 0.84, 0.9, True),
    ],
)
def test_how_far_the_suite_may_fall(rows, before, after, best, falls):
    own = Slice(rows=rows, before=before, after=after, too_small=rows < 30)
    assert bool([*gate.falls(Comparison(suite={"kk": own}, best={"kk": best}))]) == falls


def test_the_suite_shares_no_text_with_the_training_examples(monkeypatch):
    monkeypatch.undo()
    assert len(texts := {normalise(row.text) for row in suite.read()}) > 800
    assert texts.isdisjoint(normalise(row.text) for row in catalogue.written())


KILLED_AT = """
import os, signal, sys
from elek.cli.app import main
left, registry = int(sys.argv.pop()), os.environ["ELEK_HOME"] + "/models"
def count(event, arguments):
    global left
    writes = event == "open" and "w" in str(arguments[1])
    if (writes or event in ("os.rename", "os.remove")) and str(arguments[0]).startswith(registry):
        left -= 1
        if not left:
            os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(count)
main()
"""


def test_a_kill_before_any_write_leaves_the_registry_whole(configure):
    configure(trainer={"keep": 1})
    start = Moderator.load().version
    traffic()
    teach()
    for step in range(1, 40):
        done = subprocess.run(
            [sys.executable, "-c", KILLED_AT, "retrain", str(step)], capture_output=True
        )
        for version in registry().versions():
            if registry().state(version) != "pruned":
                assert registry().find(version.name).version == version.name
        serving = Moderator.load().version
        if done.returncode != -9 or serving != start:
            break
    assert step > 5
    assert serving != start
    teach("wibble", seed=2)
    assert retrain().promoted
    assert not [*registry().folder.glob("unfinished-*")]
