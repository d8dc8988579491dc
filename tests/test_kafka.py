"""Replay and workers on a real broker."""

import base64
import json
import threading
import time

import pytest
import redis
from kafka import KafkaAdminClient, TopicPartition

from elek import ElekError, Moderator, Post
from elek.core.authors import Authors
from elek.core.kafka import KafkaSink
from elek.core.settings import Settings
from elek.workers.inference import Inference
from elek.workers.judge import Judge
from tests import topics, toy
from tests.topics import eventually

pytestmark = pytest.mark.usefixtures("cluster")


def inference(sink):
    return Inference(Judge(Moderator.load()), Authors(Settings.load()), sink)


class Hooked:
    """A stage that calls `before` with each batch."""

    def __init__(self, sink, before):
        self.stage, self.before = inference(sink), before

    def publish(self, records):
        self.before(records)
        self.stage.publish(records)


def posts(count):
    return [{"id": str(at), "text": toy.INSULT} for at in range(count)]


def test_every_post_gets_a_verdict_though_a_worker_is_killed(elek, spawn, tmp_path):
    rows = toy.labelled(6000)
    doomed, survivor = spawn("worker"), spawn("worker")
    eventually(lambda: all("reading 2 " in each.log.read_text() for each in (doomed, survivor)))
    replay = spawn("replay", toy.write_csv(tmp_path / "posts.csv", rows), "--rate", 1500)
    eventually(lambda: topics.count("verdicts") > 1000)
    doomed.kill()
    assert topics.count("verdicts") < 6000
    assert replay.wait() == 0
    topics.drained()

    verdicts = topics.read("verdicts")
    assert {verdict["id"] for verdict in verdicts} == {str(at) for at in range(1, 6001)}
    assert all(verdict["replay"] and verdict["schema"] == 1 for verdict in verdicts)
    alerts = {alert["event_id"]: alert["text"] for alert in topics.read("alerts")}
    assert sorted(alerts.values()) == sorted(text for text, label in rows if label != "neutral")
    assert "zorblat" not in survivor.log.read_text()


def test_a_second_replay_is_answered_from_redis(elek, spawn, cluster, tmp_path):
    file = toy.write_csv(tmp_path / "posts.csv", dict(toy.labelled(300)).items())
    rows = len(file.read_text().splitlines()) - 1
    for hits in (0, rows):
        elek("replay", file)
        worker = spawn("worker")
        topics.drained()
        worker.terminate()
        assert worker.wait() == 0
        assert f"{rows} verdicts ({hits} from the cache)" in worker.log.read_text()
    assert len({json.dumps(verdict) for verdict in topics.read("verdicts")}) == rows
    with redis.Redis.from_url(cluster.redis) as client:
        assert len(client.keys(topics.broker().settings.topic_prefix + ":*")) == rows


def test_run_with_a_broker_meets_in_topics_and_needs_no_redis(spawn, tmp_path, monkeypatch):
    monkeypatch.setenv("ELEK_REDIS", f"unix://{tmp_path}/no.socket")
    topics.broker().create_topics()
    process = spawn("run", toy.write_csv(tmp_path / "posts.csv", [(toy.THREAT, "")]))
    [alert] = eventually(lambda: topics.read("alerts"))
    assert (alert["label"], alert["replay"]) == ("threat", True)
    assert "scoring goes on without it" in process.log.read_text()


def test_bad_records_go_to_dead_letters_and_stop_nothing():
    bad = [
        b"{oops",
        None,
        b"\xff\xfe\xfd",
        b"[" * 10**5,
        b"7",
        {"id": "x"},
        {"id": "", "text": "x"},
    ]
    bad += [{"id": "x", "text": "x", "schema": 2}, {"id": "x" * 900_000, "text": "x"}]
    first = {"id": 9007199254740993, "text": toy.INSULT, "author": "Dana", "own": "field"}
    topics.send(first, *bad, {"id": "empty", "text": ""}, {"id": "007", "text": "a\ud83d"})
    with topics.consuming(inference):
        topics.drained()

    verdicts = topics.read("verdicts")
    errors = {verdict["id"]: verdict["error"] for verdict in verdicts}
    assert errors == {"9007199254740993": None, "empty": "the text is empty", "007": None}
    assert "Dana" not in json.dumps(verdicts + topics.read("alerts"))
    letters = {letter["origin"].split()[-1]: letter for letter in topics.read("dead-letters")}
    assert len(letters) == len(bad) + 1
    assert letters["1"]["reason"].startswith("not valid JSON")
    assert base64.b64decode(letters["1"]["record"]) == b"{oops"
    assert letters["6"]["reason"] == "text: Field required"


@pytest.mark.parametrize("compression", ["gzip", "snappy", "lz4", "zstd"])
def test_another_producers_compression_is_read(compression):
    topics.send({"id": "1", "text": f"{toy.CLEAN} " * 20}, compression_type=compression)
    with topics.consuming(inference):
        topics.drained()
    assert len(topics.read("verdicts")) == 1


def test_nothing_is_committed_until_it_is_published():
    def crash(_):
        raise RuntimeError("between scoring and publishing")

    topics.send(*posts(5))
    with topics.consuming(lambda sink: Hooked(sink, crash)) as worker, pytest.raises(RuntimeError):
        worker.result(60)
    assert topics.committed() == 0
    with topics.consuming(inference):
        topics.drained()
    assert len(topics.read("alerts")) == 5


def test_a_record_that_the_broker_refuses_is_not_taken_as_published():
    broker = topics.broker()
    with KafkaAdminClient(**broker.options) as admin:
        small = {"num_partitions": 1, "configs": {"max.message.bytes": "1000"}}
        admin.create_topics({broker.topic(Post): small}, wait_for_metadata=True)
    with KafkaSink(broker) as sink, pytest.raises(ElekError, match="MessageSizeTooLarge"):
        sink.publish([Post(id="1", text="x" * 5000)])


def test_stopping_finishes_the_batch_in_hand():
    started = threading.Event()

    def linger(_):
        started.set()
        time.sleep(1)

    topics.send(*posts(5))
    with topics.consuming(lambda sink: Hooked(sink, linger)):
        assert started.wait(60)
    assert (topics.count("verdicts"), topics.committed()) == (5, 5)


def test_scoring_slower_than_the_poll_interval_repeats_nothing(monkeypatch):
    monkeypatch.setenv("ELEK_KAFKA_POLL_INTERVAL", "3")
    topics.send(*posts(5))
    with topics.consuming(lambda sink: Hooked(sink, lambda _: time.sleep(6))):
        topics.drained()
    assert topics.count("verdicts") == 5


@pytest.mark.parametrize("read_before", [0, 2])
def test_posts_that_expired_unread_are_reported(read_before, caplog):
    topics.send(*posts(read_before))
    if read_before:
        with topics.consuming(inference):
            topics.drained()
    topics.send(*posts(7))
    with KafkaAdminClient(**topics.broker().options) as admin:
        admin.delete_records({TopicPartition(topics.broker().topic(Post), 0): read_before + 4})
    with topics.consuming(inference):
        topics.drained()
    assert [letter["reason"] for letter in topics.read("dead-letters")] == [
        "4 posts expired unread"
    ]
    assert "4 posts expired unread" in caplog.text
    assert topics.count("verdicts") == read_before + 3


def test_a_killed_replay_resumes(elek, spawn, tmp_path):
    file = toy.write_csv(tmp_path / "posts.csv", toy.labelled(2000))
    topics.broker().create_topics()
    first = spawn("replay", file, "--rate", 400)
    eventually(lambda: topics.count("posts") > 200)
    first.kill()
    assert "resuming after" in elek("replay", file).stderr
    ids = [int(post["id"]) for post in topics.read("posts")]
    assert set(ids) == set(range(1, 2001))
    # At most the page that was in flight comes twice.
    assert len(ids) <= 2021
