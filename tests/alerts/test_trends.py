"""The detector alone, on the store, and as a Faust app on real Kafka."""

import random
import time
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from elek.cli.roles import watcher
from elek.core.alert_settings import TrendSettings
from elek.core.kafka import KafkaSink
from elek.core.settings import Settings
from elek.workers.trends.detector import Detector
from elek.workers.trends.windows import Draft
from tests import made, topics
from tests.topics import eventually

# A midnight, years ago.
START = 1_600_041_600


def posts(name, count, *, at, every=1, score=0.9, **fields):
    """Each by another author and with another text, unless `fields` say otherwise."""
    return [
        made.verdict(
            f"{name}-{n}",
            score=score,
            created_at=START + at + n * every,
            **({"author": f"{name}-{n}", "text": f"{name} {n}"} | fields),
        )
        for n in range(count)
    ]


CALM = posts("calm", 200, at=0, every=60, score=0.1)
STORY = [
    *CALM,
    *posts("raid", 40, at=20_000, every=5),
    *posts("offender", 6, at=40_000, every=600, author="one"),
    *posts("paste", 9, at=60_000, every=200, text="the same"),
]
EXPECTED = {"raid": 1, "repeat_offender": 1, "pasted_text": 1}


def trends(verdicts):
    detector = Detector(Draft(lambda _: None), TrendSettings())
    return [alert.trend for each in verdicts for alert in detector.observe(each, time.time())]


def kinds(found):
    return Counter(trend.type for trend in found)


@settings(max_examples=20)
@given(st.integers())
def test_one_alert_each_in_any_order_and_with_repeats(seed):
    chance = random.Random(seed)
    verdicts = [*STORY, *chance.sample(STORY, 100)]
    chance.shuffle(verdicts)
    assert kinds(trends(verdicts)) == EXPECTED


@pytest.mark.parametrize(
    "verdicts",
    [
        pytest.param(CALM + posts("few", 9, at=20_000) * 3, id="repeats of too few"),
        pytest.param(CALM + posts("slow", 40, at=20_000, every=300), id="slow"),
        pytest.param(posts("slow", 9, at=0, every=2000, author="one"), id="a slow offender"),
        pytest.param(posts("hi", 9, at=0, score=0.1, text="happy new year"), id="a greeting"),
        pytest.param(
            [each for n in range(9) for each in posts(n, 1, at=0, author="one", channel=str(n))],
            id="other channels",
        ),
        pytest.param(
            [each.model_copy(update={"replay": True, "created_at": None}) for each in STORY],
            id="an archive with no times",
        ),
    ],
)
def test_what_is_no_trend(verdicts):
    assert trends(verdicts) == []


def test_a_rough_channel_is_judged_by_its_own_normal():
    chance = random.Random(1)
    rough = [
        posts(n, 1, at=5 * n, score=0.9 if chance.random() < 0.3 else 0.1)[0] for n in range(5000)
    ]
    assert trends(rough) == []
    assert kinds(trends(rough + posts("raid", 400, at=25_200))) == {"raid": 1}


def test_the_store_keeps_windows_across_restarts(either_database):
    for start in range(0, len(STORY), 7):
        with made.open_store(watch=watcher(Settings.load())) as store:
            store.publish(STORY[max(start - 3, 0) : start + 7])
    found = [each["trend"] for each in made.records("alerts")]
    assert found == [trend.model_dump(mode="json") for trend in trends(STORY)]


def test_a_killed_faust_app_neither_loses_nor_doubles_a_count(cluster, configure, spawn):
    """Each author is one post short of a trend at the kill. Half of them then write it."""
    authors = 400
    configure(trends={"raid_posts": 10**6})

    def round_(number, upto=authors):
        return [
            posts(f"{n}.{number}", 1, at=number, author=str(n), channel=str(n % 8))[0]
            for n in range(upto)
        ]

    with KafkaSink(topics.broker()) as sink:
        sink.publish(round_(0))
        topics.send(b"{oops", None, topic="verdicts")
        first = spawn("trends")
        eventually(lambda: topics.committed("trends") == topics.count("verdicts"))
        sink.publish(round_(1))
        eventually(lambda: topics.count("trends-windows-3600-changelog") > 2 * authors + 20)
        first.kill()
        first.wait()
        sink.publish(round_(1) + round_(0))
        second = spawn("trends")
        sink.publish(round_(2, authors // 2))
    eventually(lambda: topics.committed("trends") == topics.count("verdicts"))
    found = {alert["event_id"]: alert for alert in topics.read("alerts")}.values()
    assert sorted(int(alert["author"]) for alert in found) == list(range(authors // 2))
    assert {alert["trend"]["count"] for alert in found} == {3}
    second.terminate()
    assert second.wait(60) == 0


def test_a_signal_while_faust_starts_is_a_clean_stop(cluster, spawn):
    """Faust's own stop raises while it is making its topics."""
    topics.broker().create_topics()
    for delay in (0, 0.1, 0.3):
        process = spawn("trends")
        eventually(lambda log=process.log: "watching" in log.read_text())
        time.sleep(delay)
        process.terminate()
        assert process.wait(10) == 0, process.log.read_text()
