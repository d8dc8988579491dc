"""Checks, metrics, logs, status and dead letters, on a real broker."""

import json
import re
from pathlib import Path

import httpx
import psutil
import pytest
import yaml
from prometheus_client.parser import text_string_to_metric_families

from elek.core import metrics
from elek.core.records import DeadLetter, Post
from elek.core.settings import Settings
from elek.core.store import Store
from tests import topics, toy
from tests.services.local import free_port
from tests.topics import eventually

ROOT = Path(__file__).parent.parent
TOKEN = "a-token-for-tests"


def status_of(url):
    try:
        return httpx.get(url).status_code
    except httpx.TransportError:
        return None


@pytest.fixture
def monitor(monkeypatch):
    monkeypatch.setenv("ELEK_MONITOR_PORT", str(port := free_port()))
    monkeypatch.setenv("ELEK_TOKEN", TOKEN)
    monkeypatch.setenv("ELEK_LOG_FORMAT", "json")
    return f"http://127.0.0.1:{port}"


def total(url, name, **labels):
    page = httpx.get(f"{url}/metrics", headers={"authorization": f"Bearer {TOKEN}"}).text
    samples = (each for family in text_string_to_metric_families(page) for each in family.samples)
    return sum(s.value for s in samples if s.name == name and labels.items() <= s.labels.items())


def test_a_worker_reports_what_it_does_and_never_a_text(cluster, monitor, spawn):
    worker = spawn("worker")
    eventually(lambda: status_of(f"{monitor}/readyz") == 200)
    for _ in range(2):
        topics.send({"id": "1", "text": toy.INSULT}, {"id": "2", "text": toy.CLEAN}, b"{zorblat")
        topics.drained()
    assert total(monitor, "elek_verdicts_total") == 4
    assert total(monitor, "elek_verdicts_total", outcome="flagged") == 2
    assert total(monitor, "elek_cache_lookups_total", result="hit") == 2
    assert total(monitor, "elek_dead_letters_total") == 2
    assert total(monitor, "elek_model_info") == 1
    assert total(monitor, "elek_latency_seconds_count", group="workers") >= 2
    eventually(lambda: total(monitor, "elek_lag_records") == 0)
    assert (status_of(f"{monitor}/healthz"), status_of(f"{monitor}/metrics")) == (200, 401)
    worker.terminate()
    assert worker.wait() == 0
    log = worker.log.read_text()
    assert "4 verdicts" in [json.loads(line) for line in log.splitlines()][-1]["message"]
    assert "zorblat" not in log
    assert TOKEN not in log


def test_a_role_that_cannot_start_says_so_in_json(own_topics, monitor, elek, monkeypatch):
    monkeypatch.setenv("ELEK_KAFKA", f"127.0.0.1:{free_port()}")
    monkeypatch.setenv("ELEK_KAFKA_TIMEOUT", "1")
    entry = json.loads(elek("worker", status=1).stderr)
    assert (entry["level"], entry["message"][:18]) == ("error", "cannot reach Kafka")


def test_a_stalled_role_exits(own_topics, on_postgres, spawn, monkeypatch):

    monkeypatch.setenv("ELEK_STALL_SECONDS", "2")
    toy.write_csv(Path("posts.csv"), toy.labelled(3000))
    with Store.open(Settings.load()) as store:
        running = spawn("run", "posts.csv", "--rate", "100")
        eventually(lambda: "flagged" in running.log.read_text())
        with store.database.writing():
            assert running.wait(30) == 1
    assert "has stalled" in running.log.read_text()


def test_one_command_runs_several_workers_and_ends_with_any_of_them(cluster, spawn, elek):
    def members():
        lines = map(json.loads, elek("status", "--json").stdout.splitlines())
        return next(line["members"] for line in lines if line["part"] == "workers")

    parent = spawn("worker", "--processes", "2")
    eventually(lambda: members() == 2)
    first, second = psutil.Process(parent.pid).children()
    first.kill()
    assert parent.wait(60) == 1
    assert not second.is_running()
    assert f"process {first.pid} ended with status -9" in parent.log.read_text()


def test_status_shows_posts_that_nobody_reads(cluster, elek):
    topics.send(*[{"id": "1", "text": toy.CLEAN}] * 3)
    shown = elek("status", status=1).stdout
    assert "PROBLEM workers: 0 running, 3 behind" in shown
    assert "ok      Redis" in shown


def test_dead_letters_are_listed_and_replayed_once(cluster, elek):
    post = Post(id="7", text=toy.INSULT)
    letters = [
        DeadLetter.of("the model failed", "post [7]", post.model_dump_json().encode()),
        DeadLetter.of("not valid JSON \x1b[2J", "elek.posts partition 0 offset 3", b"{oops"),
        DeadLetter.of("5 posts expired unread", "elek.posts partition 1 before offset 5"),
    ]
    topics.send(*(letter.model_dump() for letter in letters), topic="dead-letters")
    listed = elek("dead-letters", "list").stdout
    assert "post [7]: the model failed" in listed
    assert "\x1b" not in listed
    assert elek("dead-letters", "replay").stdout.startswith("1 replayed; 2 hold no")
    assert elek("dead-letters", "replay").stdout.startswith("0 replayed; 0 hold no")
    assert [Post.parse(each) for each in topics.read("posts")] == [post]
    assert elek("dead-letters", "list").stdout == ""
    assert len(elek("dead-letters", "list", "--all", "--json").stdout.splitlines()) == 3


def test_with_no_broker_dead_letters_are_listed_from_the_store(own_topics, elek):
    Path("posts.jsonl").write_text('{"text": "the cat"}\n{oops\n')
    elek("run", "posts.jsonl")
    assert elek("dead-letters", "list").stdout.startswith("posts.jsonl line 2: not valid JSON")
    assert "1 posts in 24 hours" in elek("status").stdout


def test_the_dashboard_and_the_rules_name_only_what_exists():
    endings = {"counter": ["_total"], "histogram": ["_bucket", "_sum", "_count"], "info": ["_info"]}
    families = list(metrics.REGISTRY.collect())
    names = {each.name + end for each in families for end in endings.get(each.type, [""])}
    [group] = yaml.safe_load((ROOT / "deploy/alerts.yml").read_text())["groups"]
    panels = json.loads((ROOT / "deploy/grafana.json").read_text())["panels"]
    queries = [*group["rules"], *(target for panel in panels for target in panel["targets"])]
    used = set(re.findall(r"\b(?:elek|process)_\w+", " ".join(each["expr"] for each in queries)))
    assert used <= names
    assert len(used) > 10
    runbook = (ROOT / "docs/operations.md").read_text()
    assert [rule["alert"] for rule in group["rules"] if rule["alert"] not in runbook] == []
    assert [
        each.name for each in families if "elek" in each.name and each.name not in runbook
    ] == []
