"""Versions, and how running roles follow them."""

import json
import os
import re
import threading
import time
from collections import Counter

import httpx
import pytest

from elek import ElekError, Moderator
from elek.core.kafka import KafkaSink
from elek.core.records import Post
from elek.core.store import traffic
from elek.models.bundle import Bundle
from tests import made, topics, toy
from tests.retraining.conftest import CODED, registry, teach
from tests.topics import eventually

pytestmark = pytest.mark.usefixtures("own_topics")


@pytest.fixture
def variant(light_bundle, tmp_path):
    """The toy model under another name."""

    def variant(name):
        Bundle.open(light_bundle).copy_to(tmp_path / name)
        return Bundle.open(tmp_path / name).rewritten(name=name)

    return variant


def test_promote_list_export_and_roll_back(elek, variant, tmp_path):
    start, one, two = Moderator.load().version, variant("one"), variant("two")
    assert "nothing to roll back" in elek("models", "rollback", status=1).stderr
    for each in (one, two):
        elek("models", "promote", each.folder)
    listed = map(json.loads, elek("models", "list", "--json").stdout.splitlines())
    assert [(each["name"], each["state"]) for each in listed] == [
        (start, "start"),
        (one.version, "earlier"),
        (two.version, "current"),
    ]
    assert two.version in elek("models", "list").stdout
    elek("models", "export", "-o", "out")
    assert Moderator.load("out").version == Moderator.load().version == two.version
    assert [registry().rollback().version for _ in range(2)] == [one.version, start]
    assert "there is no model" in elek("models", "promote", "../nothing", status=1).stderr


def test_pruning_spares_the_current_version_and_its_rollback_target(variant):
    bundles = [variant(name) for name in "abcde"]
    for bundle in bundles:
        registry().adopt(bundle)
    for bundle in bundles[:3]:
        registry().promote(bundle)
    registry().prune(1)
    states = [registry().state(version) for version in registry().versions()]
    assert states == ["pruned", "earlier", "current", "pruned", "ready"]
    with pytest.raises(ElekError, match="pruned"):
        registry().find("a")
    assert registry().rollback().version == bundles[1].version


def test_a_cycle_does_not_undo_a_persons_rollback(variant):
    registry().promote(one := variant("one"))
    registry().rollback()
    assert not registry().promote(variant("two"), over=one.version)


def test_another_starting_model_has_a_line_of_its_own(variant, monkeypatch):
    registry().promote(variant("one"))
    monkeypatch.setenv("ELEK_MODEL", str((other := variant("other")).folder))
    assert Moderator.load().version == other.version


def test_one_trainer_at_a_time(elek):
    with registry().workshop():
        assert "another trainer" in elek("retrain", status=1).stderr


def test_a_corrupt_version_is_refused_and_the_old_one_serves(variant, spawn, monkeypatch):
    monkeypatch.setenv("ELEK_TOKEN", "token")

    def start():
        process = spawn("serve", "--port", 0)
        url = eventually(lambda: re.search(r"are at (\S+)", process.log.read_text()))[1]

        def serving():
            answer = httpx.post(f"{url}/v1/score?key=token", json={"text": toy.INSULT})
            return answer.json()["verdicts"][0]["model"]

        return process, serving

    process, serving = start()
    registry().promote(good := variant("good"))
    eventually(lambda: serving() == good.version)
    registry().adopt(bad := variant("bad"))
    (registry().find("bad").folder / "svm-rf.safetensors").write_bytes(b"half a file")
    with pytest.raises(ElekError, match="checksum"):
        registry().promote(bad)
    # As if it had been damaged on its way to this machine.
    lines = registry().folder / "serving.json"
    lines.write_text(
        lines.read_text().replace(f'"{good.version}"', f'"{good.version}", "{bad.version}"')
    )
    eventually(lambda: "fails its checksum" in process.log.read_text())
    assert serving() == start()[1]() == good.version


def test_run_retrains_by_itself_in_a_child_of_low_priority(configure, spawn):
    configure(trainer={"every_hours": 0.0002, "new_labels": 100})
    process = spawn("run", "-", "--port", 0, stdin=-1)
    teach(count=30)
    time.sleep(2)
    assert "retraining" not in process.log.read_text()
    teach(seed=2)
    child = eventually(lambda: re.search(r"in process (\d+)", process.log.read_text()))[1]
    assert os.getpriority(os.PRIO_PROCESS, int(child)) == 19
    eventually(lambda: "now scoring with v1" in process.log.read_text())
    process.terminate()
    assert process.wait(30) == 0


def test_workers_under_load_change_version_without_a_gap(cluster, spawn, elek):
    start, sent, stop = Moderator.load().version, [], threading.Event()
    workers = spawn("worker"), spawn("worker")

    def load():
        with KafkaSink(topics.broker()) as sink:
            while not stop.wait(0.1):
                posts = [
                    Post(id=str(len(sent) + n), text=f"the {CODED} sings {n}") for n in range(10)
                ]
                sink.publish(posts)
                sent.extend(posts)

    def await_model(name):
        eventually(
            lambda: all(
                f"scoring with {name}" in w.log.read_text().rpartition("now ")[2] for w in workers
            )
        )
        mark = len(sent) + 30
        eventually(lambda: len(sent) > mark and topics.committed() > mark)

    loader = threading.Thread(target=load)
    loader.start()
    try:
        await_model(start)
        teach()
        name = re.search(r"(\S+) is promoted", elek("retrain").stdout)[1]
        await_model(name)
        elek("models", "rollback")
        await_model(start)
    finally:
        stop.set()
        loader.join()
    topics.drained()
    verdicts = {int(each["id"]): each for each in topics.read("verdicts")}
    assert sorted(verdicts) == list(range(len(sent)))
    assert (verdicts[0]["model"], verdicts[len(sent) - 1]["model"]) == (start, start)
    assert set(Counter((each["model"], each["flagged"]) for each in verdicts.values())) == {
        (start, False),
        (name, True),
    }
    assert [worker.poll() for worker in workers] == [None, None]


def test_drift_is_a_change_in_the_spread_of_scores(either_database, monkeypatch):
    def day(number, high):
        monkeypatch.setattr(time, "time", lambda: 1_800_000_000 + number * 86_400)
        made.publish(
            *(made.verdict(f"{number}.{n}", score=0.9 if n < high else 0.05) for n in range(300))
        )
        with made.open_store() as store:
            return traffic.drift(store.database)

    assert day(0, 6) is None
    assert day(1, 9) < traffic.DRIFTING < day(2, 60)
