"""The store, on SQLite and on PostgreSQL."""

import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from elek import ElekError, Verdict
from elek.core.clock import now
from elek.core.settings import Settings
from elek.core.store import METADATA, queue, retention
from elek.core.store.overview import overview
from elek.core.store.queue import Filters
from elek.workers.web.overview import recall
from tests import made
from tests.made import alert, label, verdict


@pytest.fixture
def store(either_database):
    with made.open_store() as store:
        yield store


def claimed(store, holder, skipped=(), **filters):
    return [
        each.id for each in queue.claim(store.database, holder, Filters(**filters), skipped).alerts
    ]


def test_a_silent_replay_does_not_swallow_the_same_post_live(either_database, configure):
    configure(sinks=[{"type": "file", "path": "alerts.jsonl"}])
    made.publish(alert(1, replay=True), alert(2, "decided", replay=True))
    made.publish(label(alert(2, "decided"), "neutral"))
    assert made.rows("deliveries") == []
    for _ in range(2):
        made.publish(alert(1), alert(2, "decided"), alert(1, replay=True))
    assert [row.alert for row in made.rows("deliveries")] == [alert(1).event_id]


@pytest.mark.parametrize("moment", ["0001-01-01T00:00:00+05:00", "9999-12-31T23:59:59-05:00"])
def test_a_placeholder_for_a_time_is_no_time(moment):
    assert verdict(1, created_at=moment).created_at is None


def test_a_score_that_is_no_number_is_refused():
    with pytest.raises(ElekError, match="score"):
        Verdict.parse({"id": "1", "score": float("nan")})


def test_the_migrations_build_the_tables_that_the_code_uses(store):
    with store.database.reading() as connection:
        assert compare_metadata(MigrationContext.configure(connection), METADATA) == []


def test_a_store_of_revision_2_opens_whole(tmp_path):
    (tmp_path / "home").mkdir()
    with closing(sqlite3.connect(tmp_path / "home/elek.db")) as old:
        old.executescript(
            (Path(__file__).parent.parent / "stored/store-0002.sql").read_text("utf-8")
        )
    with made.open_store() as store:
        assert store.cursor("telegram:bot:7001") == '{"offset":5}'
        assert store.health("telegram:bot:7001").state == "ok"
        assert overview(store.database, None).total == (2, 1)
        [kept] = queue.claim(store.database, "dana", Filters(), ()).alerts
        store.label([label(kept, "neutral")])
        assert claimed(store, "dana") == []
    assert len(made.rows("dead_letters")) == 1


def test_repeats_from_several_writers_make_one_alert(either_database, configure):
    configure(sinks=[{"type": "file", "path": "alerts.jsonl"}])
    told = []

    def write(_):
        with made.open_store(on_alert=told.append) as store:
            store.publish(
                [record for n in range(50) for record in (verdict(n), alert(n), alert(n))]
            )

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(4)))
    assert len(told) == len(made.rows("alerts")) == len(made.rows("deliveries")) == 50
    assert sum(row.posts for row in made.rows("tallies")) == 50


def test_odd_characters_are_kept_as_they_are(store):
    odd = "'; DROP TABLE alerts; --\0 😀 %s"
    store.publish([verdict(odd, odd, channel=odd), alert(odd, odd, channel=odd)])
    [kept] = queue.claim(store.database, "dana", Filters(channel=odd), ()).alerts
    assert (kept.id, kept.text, kept.channel) == (odd, odd, odd)
    assert store.label([label(kept, "neutral", odd)]).new == 1
    assert retention.erase(store.database, text_hash=kept.text_hash) == (1, 1, 1)


def test_two_reviewers_never_hold_one_post(store, monkeypatch):
    store.publish([alert(n, f"text {n}") for n in range(23)])
    with ThreadPoolExecutor(5) as pool:
        held = list(pool.map(lambda name: claimed(store, name), "abcde"))
    assert sorted(int(id_) for own in held for id_ in own) == list(range(23))
    assert claimed(store, "a") == held[0]
    assert claimed(store, "late") == []
    later = time.time() + 120
    monkeypatch.setattr(time, "time", lambda: later)
    assert len(claimed(store, "late")) == 5


def test_the_queue_is_filtered_and_a_decision_settles_every_copy(store):
    copies = [alert(n, "pasted") for n in (1, 2)]
    elsewhere = alert(3, "pasted", channel="-2", score=0.6, label="threat")
    store.publish([*copies, elsewhere, alert(4, "tea", score=0.1, sampled="random")])
    assert claimed(store, "a", channel="-2") == claimed(store, "a", label="threat") == ["3"]
    assert sorted(claimed(store, "a", score=0.8)) == ["1", "2"]
    assert claimed(store, "a", pile="random") == ["4"]
    store.label([label(copies[0], "neutral")])
    assert claimed(store, "a") == ["3"]
    assert claimed(store, "a", skipped=[elsewhere.event_id]) == []
    store.label([label(copies[0], None)])
    assert len(claimed(store, "a")) == 3


def test_a_label_that_overtakes_its_alert_waits_for_it(store):
    store.publish([label(alert(1), "neutral")])
    assert made.rows("labels") == []
    store.publish([alert(1)])
    assert [each["text"] for each in made.records("labels")] == ["zorblat"]
    assert claimed(store, "a") == made.rows("early_labels") == []


def test_precision_and_recall_come_from_reviews(store):
    flags = [alert(n, f"flag {n}") for n in range(10)]
    sample = [alert(n, f"tea {n}", score=0.1, sampled="random") for n in range(10, 30)]
    posts = [verdict(n, f"post {n}", 0.9 if n < 10 else 0.1) for n in range(110)]
    store.publish([*posts, *flags, *sample])
    store.label([label(each, "threat" if at < 8 else "neutral") for at, each in enumerate(flags)])
    assert recall(overview(store.database, 24)) is None
    store.label([label(each, "threat" if at < 1 else "neutral") for at, each in enumerate(sample)])
    store.label(
        [
            label(each, "offensive" if at < 7 else "neutral", "erlan")
            for at, each in enumerate(flags)
        ]
    )
    store.label([label(flags[7], "threat", "aigul")])
    counts = overview(store.database, 24)
    assert (counts.total, counts.flags, counts.sample) == ((110, 10), (10, 8), (20, 1))
    # 8 were caught, and one in twenty of the other 100 was missed.
    assert recall(counts).low < recall(counts).value == pytest.approx(8 / 13)
    [pair] = counts.agreement.pairs
    assert (pair.observed, round(pair.kappa, 2)) == (0.9, 0.74)


def test_old_texts_expire_unless_a_label_stands(store, monkeypatch):
    kept, retracted, plain = (alert(n, f"text {n}") for n in range(3))
    store.publish([kept, retracted, plain, label(kept, "threat"), label(retracted, "threat")])
    store.label([label(retracted, None)])
    for days, left in ((29, 3), (31, 1)):
        later = (now() + timedelta(days=days)).timestamp()
        with monkeypatch.context() as patch:
            patch.setattr(time, "time", lambda later=later: later)
            retention.expire(store.database, Settings.load())
        assert len(made.rows("alerts")) == left
    store.publish([plain])
    assert [each["text"] for each in made.records("alerts") + made.records("labels")] == [
        "text 0"
    ] * 2


def test_an_erased_author_leaves_no_trace_and_does_not_come_back(elek, tmp_path, light_bundle):
    posts = tmp_path / "posts.csv"
    posts.write_text("id,author,text\n1,Dana,zorblat warm tea\n2,Erlan,zorblat green bus\n")
    elek("run", posts, "--model", light_bundle)
    made.publish(label("zorblat warm tea", "threat"))
    assert b"warm tea" in (tmp_path / "home/elek.db").read_bytes()
    assert "1 verdicts, 1 alerts and 1 labels" in elek("erase", "--author", "Dana").stderr
    posts.write_text(posts.read_text() + "\n")
    assert elek("run", posts, "--model", light_bundle).stdout == ""
    assert not any(b"warm tea" in file.read_bytes() for file in (tmp_path / "home").iterdir())
    assert [each["id"] for each in made.records("alerts")] == ["2"]
    assert "holds nothing" in elek("erase", "--author", "Dana", status=1).stderr


def test_an_id_that_two_channels_have_is_not_guessed(elek):
    made.publish(alert(7), alert(7, channel="-2"))
    assert "choose with --source or --channel" in elek("erase", "--post", 7, status=1).stderr
    elek("erase", "--post", 7, "--channel=-2")
    assert [each["channel"] for each in made.records("alerts")] == ["-1"]
