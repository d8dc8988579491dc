"""The outbox, files and webhooks."""

import json
import math
import time

import pytest

from elek.core.settings import Settings
from elek.workers.delivery.webhooks import signature
from tests import made, toy
from tests.alerts.conftest import SECRET
from tests.made import alert
from tests.topics import eventually


def test_the_conventions_test_vector():
    [sink] = Settings(
        sinks=[{"type": "webhook", "url": "http://127.0.0.1", "secret": SECRET}]
    ).sinks
    assert (
        signature(sink.keys(), "a1", 1700000000, b"{}")
        == "v1,vOgAm06qcaW4lnMgBxE1T7CuLmqFzgANd3AXB00Vo8w="
    )


def test_sinks_take_what_they_are_routed(configure, deliver, tmp_path):
    routes = {
        "all": {},
        "channel": {"channels": ["-2"]},
        "threats": {"categories": ["Threat"]},
        "sure": {"min_score": 0.95},
    }
    configure(sinks=[{"type": "file", "name": n, "path": n} | own for n, own in routes.items()])
    made.publish(alert(1), alert(2, channel="-2"), alert(3, label="threat"), alert(4, score=0.99))
    made.publish(alert(5, replay=True), alert(6, replay=True, notify=True))
    deliver()
    lines = {name: (tmp_path / name).read_text().splitlines() for name in routes}
    ids = {name: "".join(json.loads(line)["id"] for line in own) for name, own in lines.items()}
    assert ids == {"all": "12346", "channel": "2", "threats": "3", "sure": "4"}
    assert (tmp_path / "all").stat().st_mode & 0o077 == 0


def test_a_webhook_is_signed_with_the_old_and_the_new_key(configure, deliver, receivers):
    receiver = receivers()
    configure(sinks=[receiver.sink(secret=f"whsec_{'A' * 32} {SECRET}")])
    made.publish(alert(1, "ты 😀 <b>"))
    deliver()
    [event] = receiver.accepted
    assert (event["type"], event["data"]["text"]) == ("elek.alert.flag", "ты 😀 <b>")
    assert receiver.attempts == [event["data"]["event_id"]]


@pytest.mark.parametrize(
    ("reply", "least_rest"),
    [
        ((500, {}), 0.1),
        ((302, {"Location": "/"}), 0.1),
        ((429, {"Retry-After": "90"}), 90),
        ((410, {}), math.inf),
    ],
)
def test_anything_but_success_is_kept(configure, deliver, receivers, reply, least_rest):
    receiver = receivers()
    receiver.replies.append(reply)
    configure(sinks=[receiver.sink()])
    made.publish(alert(1))
    assert deliver() >= least_rest
    [waiting] = made.rows("deliveries")
    assert waiting.due > time.time()
    assert len(receiver.attempts) == 1


def test_a_dead_sink_delays_no_other_and_retries_survive_a_kill(
    either_database, configure, spawn, receivers
):
    hanging, failing, sound = receivers(), receivers(), receivers()
    hanging.awake.clear()
    failing.replies += [(503, {})] * 1000
    configure(sinks=[r.sink(name=f"hook{at}") for at, r in enumerate((hanging, failing, sound))])
    made.publish(*(alert(n) for n in range(20)))
    first = spawn("alerts")
    eventually(lambda: len(sound.accepted) == 20 and failing.attempts and hanging.attempts)
    assert len(hanging.attempts) == 1
    eventually(lambda: len(made.rows("deliveries")) == 40)
    first.kill()
    first.wait()

    hanging.awake.set()
    failing.replies.clear()
    twins = spawn("alerts"), spawn("alerts")
    eventually(lambda: not made.rows("deliveries"))
    everything = sorted(map(str, range(20)))
    assert sorted(failing.posts) == sorted(sound.posts) == sorted(set(hanging.posts)) == everything
    assert len(set(failing.attempts)) == 20
    for process in twins:
        eventually(lambda process=process: "delivering to" in process.log.read_text())
        process.terminate()
        assert process.wait(30) == 0
    assert failing.url not in first.log.read_text()


def test_a_file_pages_nobody_unless_asked(configure, elek, receivers, own_topics, tmp_path):
    receiver = receivers()
    configure(sinks=[receiver.sink()])
    done = elek("run", toy.write_csv(tmp_path / "old.csv", [(toy.INSULT, "")]))
    assert "--notify" in done.stderr
    assert (len(done.stdout.splitlines()), receiver.attempts) == (1, [])
    elek("run", toy.write_csv(tmp_path / "new.csv", [(toy.INSULT, "")]), "--notify")
    assert receiver.posts == ["1"]


def test_a_sink_on_standard_output_prints_once(configure, elek, own_topics):
    configure(sinks=[{"type": "file", "path": "-"}])
    posts = "\n".join(json.dumps({"text": text}) for text in (toy.INSULT, toy.CLEAN))
    assert len(elek("run", "-", "--notify", stdin=posts).stdout.splitlines()) == 1


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"sinks": [{"type": "webhook", "url": "http://127.0.0.1:9"}]}, "ELEK_WEBHOOK_SECRET"),
        (
            {"sinks": [{"type": "webhook", "url": "http://127.0.0.1:9", "secret": "x"}]},
            "24 or more",
        ),
        ({"sinks": [{"type": "file", "pth": "a"}]}, "the nearest one is 'path'"),
        ({"sinks": [{"type": "file", "path": name} for name in "ab"]}, "a name of its own"),
        ({"actions": [{"platform": "telegram", "channels": []}]}, "channels"),
    ],
)
def test_a_wrong_sink_is_named_at_the_start(configure, elek, keys, message):
    configure(**keys)
    assert message in elek("alerts", status=1).stderr
