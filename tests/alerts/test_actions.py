"""Holding and deleting posts on their platforms."""

from datetime import timedelta
from functools import partial

import pytest

from elek.core.clock import now
from tests import made
from tests.made import label
from tests.platforms.telegram import CHAT, Telegram, error
from tests.platforms.vk import Vk
from tests.platforms.youtube import REFRESH_TOKEN, YouTube

alert = partial(made.alert, channel=str(CHAT["id"]), score=0.99)


@pytest.fixture
def telegram():
    with Telegram() as server:
        yield server


def outcomes():
    return [(row.post, row.outcome) for row in made.rows("actions")]


def test_an_action_is_a_dry_run_until_told_otherwise(telegram, configure, deliver):
    configure(actions=[telegram.action(threshold=0.95)])
    made.publish(alert(1))
    deliver()
    assert (outcomes(), telegram.requests) == ([("1", "dry run")], [])


def test_only_a_sure_fresh_live_post_of_a_listed_channel_goes(telegram, configure, deliver):
    configure(actions=[telegram.action(threshold=0.95, dry_run=False)])
    cleared = alert(7, "cleared")
    made.publish(
        alert(1),
        alert(2, score=0.9),
        alert(3, channel="-5"),
        alert(4, replay=True, notify=True),
        alert(5, created_at=now() - timedelta(days=2)),
        alert(6).model_copy(update={"language_supported": False}),
        cleared,
        label(cleared, "neutral"),
        label(alert(4), "offensive", remove=True),
    )
    deliver()
    assert telegram.deleted == [(str(CHAT["id"]), "1")]
    assert outcomes() == [("1", "done"), ("7", "spared")]


def test_the_cap_holds_across_restarts(telegram, configure, deliver):
    configure(actions=[telegram.action(threshold=0.95, dry_run=False, per_hour=2)])
    for number in range(3):
        made.publish(alert(number))
        deliver()
    assert [outcome for _, outcome in outcomes()] == ["done", "done", "over the cap"]
    assert len(telegram.deleted) == 2


def test_an_undone_deletion_is_not_carried_out(telegram, configure, deliver):
    configure(actions=[telegram.action(dry_run=False)])
    made.publish(alert(1), label(alert(1), "offensive", remove=True), label(alert(1), None))
    deliver()
    assert (outcomes(), telegram.deleted) == ([("1", "spared")], [])


def test_a_refusal_is_recorded_and_not_tried_again(telegram, configure, deliver):
    configure(actions=[telegram.action(threshold=0.95, dry_run=False)])
    for reason in ("message can't be deleted", "message to delete not found"):
        telegram.fail(error(400, f"Bad Request: {reason}"))
    made.publish(alert(1), alert(2))
    deliver()
    assert outcomes() == [("1", "failed"), ("2", "done")]
    assert [row.due for row in made.rows("deliveries")] == [None]


def test_vk_deletes_comments_and_posts(configure, deliver):
    with Vk() as vk:
        own = {
            "token": vk.token,
            "api_url": vk.url,
            "seconds_between_calls": 0,
            "channels": ["-77"],
        }
        configure(actions=[{"platform": "vk", "threshold": 0.95, "dry_run": False} | own])
        made.publish(*(alert(id_, source="vk", channel="-77") for id_ in ("comment-5", "post-6")))
        deliver()
    asked = [
        (path, q["owner_id"], q.get("comment_id", q.get("post_id"))) for path, q in vk.requests
    ]
    assert asked == [("wall.deleteComment", "-77", "5"), ("wall.delete", "-77", "6")]


def test_youtube_holds_comments_and_renews_its_token(configure, deliver):
    with YouTube() as youtube:
        own = {"client_id": "id", "client_secret": "MockClientSecret", "token": REFRESH_TOKEN}
        own |= {"api_url": youtube.url, "oauth_url": youtube.url, "channels": ["UCowner"]}
        configure(actions=[{"platform": "youtube", "threshold": 0.95, "dry_run": False} | own])
        url = "https://www.youtube.com/watch?v=video"
        about = {"source": "youtube", "channel": "UCowner"}
        made.publish(*(alert(id_, url=f"{url}&lc={id_}", **about) for id_ in ("Ug1", "Ug2")))
        made.publish(alert("chat", url=url, **about))

        def expire_once():
            if len(youtube.requests) == 3:
                youtube.access = None

        youtube.before_request = expire_once
        deliver()
    assert youtube.moderated == [("Ug1", "heldForReview"), ("Ug2", "heldForReview")]
    assert outcomes() == [("Ug1", "done"), ("Ug2", "done"), ("chat", "failed")]
