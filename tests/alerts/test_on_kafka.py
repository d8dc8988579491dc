"""The alert worker behind real Kafka."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from elek.core.records import Alert, DeadLetter, Label, Post, Verdict
from tests import made, topics, toy
from tests.topics import eventually

DOCS = Path(__file__).parents[2] / "docs"


def test_posts_become_webhooks_and_labels_come_back(
    cluster, on_postgres, configure, spawn, elek, receivers, tmp_path
):
    receiver = receivers()
    configure(sinks=[receiver.sink()])
    elek("replay", toy.write_csv(tmp_path / "old.csv", [(toy.THREAT, "")]))
    post = {"id": "live", "text": toy.INSULT, "channel": "here"}
    topics.send(post, post)
    spawn("worker"), spawn("alerts")
    [event] = eventually(lambda: receiver.accepted)

    word = {"event_id": event["data"]["event_id"], "label": "Neutral", "reviewer": "dana"}
    topics.send(word | {"label": "nuetral"}, b"{oops", word, topic="labels")
    eventually(lambda: made.rows("labels"))
    topics.send(post | {"id": "again"})
    eventually(lambda: len(made.rows("verdicts")) == 3)
    rules = {each["id"]: each["rule"] for each in made.records("verdicts")}
    assert rules == {"1": None, "live": None, "again": "label:neutral"}
    assert (len(made.rows("alerts")), receiver.posts) == (2, ["live"])
    assert eventually(lambda: len(topics.read("dead-letters"))) == 2


def test_run_does_it_all_without_faust(cluster, configure, spawn, receivers):
    receiver = receivers()
    configure(sinks=[receiver.sink(kinds=["trend"])])
    topics.send(*({"id": n, "text": f"{toy.INSULT} {n}", "author": "one"} for n in range(3)))
    process = spawn("run")
    [event] = eventually(lambda: receiver.accepted)
    assert event["data"]["trend"]["type"] == "repeat_offender"
    assert sorted(alert["kind"] for alert in topics.read("alerts")) == ["flag"] * 3 + ["trend"]
    process.terminate()
    assert process.wait(60) == 0


def test_the_manuals_consumer_runs(cluster, tmp_path):
    [code] = re.findall(r"```python\n(.*?)```", (DOCS / "alerts.md").read_text("utf-8"), re.DOTALL)
    assert len(code.strip().splitlines()) <= 10
    code = code.replace("127.0.0.1:9092", cluster.kafka).replace(
        "elek.alerts", topics.broker().name("alerts")
    )
    given = [made.alert(1), made.alert(1), made.alert(2, sampled="random"), made.alert(3, "last")]
    topics.send(*(alert.model_dump(mode="json") for alert in given), topic="alerts")
    with subprocess.Popen(
        [sys.executable, "-uc", code], stdout=subprocess.PIPE, text=True
    ) as reader:
        lines = [reader.stdout.readline() for _ in range(2)]
        reader.kill()
    assert [line.split()[-1] for line in lines] == ["zorblat", "last"]


@pytest.mark.parametrize("kind", [Post, Verdict, Alert, Label, DeadLetter])
def test_the_published_schemas_are_current(kind):
    """`make schemas` writes them."""
    path = DOCS / "schemas" / f"{kind.__name__.lower()}.json"
    assert json.loads(path.read_bytes()) == kind.model_json_schema()
