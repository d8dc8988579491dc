"""The Telegram admin chat and its buttons."""

import time

import pytest

from elek.core.clock import now
from elek.core.records import Alert, Trend
from tests import made, toy
from tests.made import alert
from tests.platforms.telegram import CHAT, MEMBER, Telegram, error
from tests.topics import eventually


@pytest.fixture
def telegram(configure):
    with Telegram() as server:
        configure(sinks=[server.sink()])
        yield server


def test_markup_and_length_cannot_spoil_a_message(telegram, deliver):
    text = f"{'😀' * 5000} zorblat _ * [ <b /ban @everyone {'x' * 5000}"
    made.publish(alert(1, text, spans=[(5001, 5008)], url="https://t.me/our_group/1"))
    deliver()
    [message] = telegram.sent
    [quote] = message["entities"]
    assert "parse_mode" not in message
    head = message["text"].encode("utf-16-le")[: 2 * quote["offset"]].decode("utf-16-le")
    assert all(part in head for part in ("Bullying · 90%", "https://t.me/our_group/1"))
    assert quote["type"] == "pre"
    assert "😀 zorblat _ * [ <b /ban @everyone" in message["text"].removeprefix(head)


def test_a_pause_that_telegram_asks_for_is_kept(telegram, deliver):
    telegram.fail(error(429, "Too Many Requests", retry_after=40))
    made.publish(alert(1))
    assert deliver() == 40
    assert len(made.rows("deliveries")) == 1


def test_a_raid_comes_as_digests(telegram, deliver, monkeypatch):
    trend = Trend(type="raid", start=now(), end=now(), count=10, posts=12, normal=0.01)
    about = {"source": "telegram", "channel": "-1", "event_id": "raid"}
    made.publish(Alert(id="raid", kind="trend", text="", trend=trend, **about))
    for start in range(0, 300, 100):
        made.publish(*(alert(n, f"zorblat {n}") for n in range(start, start + 100)))
        deliver()
    made.publish(alert(1, "elsewhere", channel="-2"))
    deliver()
    assert [message["text"][0] for message in telegram.sent] == ["🚨", "⚠"]
    later = time.time() + 121
    monkeypatch.setattr(time, "time", lambda: later)
    deliver()
    assert telegram.sent[-1]["text"].startswith("📋 Digest of 300 alerts")
    assert (len(telegram.sent), made.rows("deliveries")) == (3, [])


def test_from_a_post_to_a_press_to_its_deletion(telegram, configure, spawn, own_topics):
    configure(
        sources=[telegram.settings()],
        sinks=[telegram.sink(language="kk")],
        actions=[telegram.action(dry_run=False)],
    )
    process = spawn("run")
    id_ = telegram.post(toy.INSULT)
    [message] = eventually(lambda: telegram.sent)
    telegram.press(message, "Жою", person=MEMBER)
    telegram.press(message, "Жою", chat=CHAT)
    telegram.press(message, "Қалыпты")
    eventually(lambda: not telegram.pending)
    [word] = made.records("labels")
    assert (word["label"], word["reviewer"], word["text"]) == ("neutral", "telegram:11", toy.INSULT)

    telegram.post(toy.INSULT)
    eventually(lambda: len(made.rows("verdicts")) == 2)
    assert (len(made.rows("alerts")), telegram.deleted) == (1, [])

    telegram.press(message, "Жою")
    assert eventually(lambda: telegram.deleted) == [(str(CHAT["id"]), id_)]
    process.terminate()
    assert process.wait(30) == 0
    assert [(row.outcome, row.asked_by) for row in made.rows("actions")] == [
        ("done", "telegram:11")
    ]
    assert telegram.token not in process.log.read_text()


def test_only_the_source_polls(telegram, spawn):
    made.publish(alert(1))
    spawn("alerts")
    eventually(lambda: telegram.sent)
    assert [path.partition("/")[2] for path, _ in telegram.requests] == ["sendMessage"]
