"""What every kind of live source promises."""

import itertools
import json
import logging
from pathlib import Path

import pytest

from elek.core.errors import BrokerError
from tests.platforms.server import HANG_UP
from tests.platforms.telegram import Telegram
from tests.platforms.vk import LONG_POLL_KEY, Vk
from tests.platforms.weibo import Weibo
from tests.platforms.youtube import YouTube

KINDS = [
    *((YouTube, kind) for kind in ("videos", "channels", "searches", "live_chats")),
    (Telegram, "chats"),
    *((Vk, kind) for kind in ("communities", "walls", "searches")),
    *((Weibo, kind) for kind in ("searches", "users", "posts")),
]
EDITABLE = [each for each in KINDS if each not in ((YouTube, "searches"), (YouTube, "live_chats"))]
every_kind = pytest.mark.parametrize(("server", "kind"), KINDS)


class Killed(BaseException):
    pass


def fill(platform, count):
    return {(platform.post(f"text {at}"), f"text {at}") for at in range(count)}


@every_kind
def test_each_post_comes_once_across_pages_and_past_a_pinned_one(reading, server, kind):
    reader = reading(platform := server(kind))
    platform.pin_an_old_one()
    for count in (130, 0, 1, 95):
        written = fill(platform, count)
        assert sorted(reader.drain()) == sorted(written)
        reader.restart()
    assert (reader.letters, reader.health.state) == ([], "ok")
    assert all(post.source == platform.platform and post.channel for post in reader.posts)
    assert all(post.url and post.created_at and not post.replay for post in reader.posts)
    assert {post.author[:5] for post in reader.posts} == {"anon-"}


@every_kind
def test_a_kill_at_any_step_of_the_loop_loses_nothing(reading, server, kind, monkeypatch):
    """The steps: after a fetch, after a publish, and before and after each save."""
    for fatal in itertools.count():
        reader = reading(platform := server(kind))
        written = fill(platform, 105 if server is not YouTube else 45)
        steps = itertools.count()

        def step(steps=steps, fatal=fatal):
            if next(steps) == fatal:
                raise Killed

        def save(source, cursor, step=step, reader=reader, real=reader.store.save_cursor):
            counts = step if source == reader.feed.name else lambda: None
            counts()
            real(source, cursor)
            counts()

        reader.before_publishing = reader.after_publishing = step
        monkeypatch.setattr(reader.store, "save_cursor", save)
        try:
            reader.drain()
        except Killed:
            written |= {(platform.post("while it was down"), "while it was down")}
            reader.restart()
            # A resumed round ends where it was heading, and the next one starts from the top.
            reader.poll()
            reader.drain()
            assert {(post.id, post.text) for post in reader.posts} == written, fatal
        else:
            break
    assert fatal >= 6


@pytest.mark.parametrize(("server", "kind"), EDITABLE)
def test_an_edit_comes_again_under_the_same_key(reading, server, kind):
    reader = reading(platform := server(kind))
    id_ = platform.post("hello")
    reader.drain()
    platform.edit(id_, "an insult")
    assert reader.drain() == [(id_, "an insult")]
    assert reader.posts[0].key == reader.posts[1].key


@every_kind
def test_faults_on_either_side_are_waited_out(reading, server, kind):
    reader = reading(platform := server(kind))
    written = fill(platform, 3)
    platform.fail((502, "<html>Bad gateway"), HANG_UP, (200, "not json"), (503, {"error": {}}))
    refusals = [BrokerError("cannot publish")]

    def refuse_once():
        if refusals:
            raise refusals.pop()

    reader.before_publishing = refuse_once
    assert set(reader.drain()) == written
    assert len(reader.stop.waits) == 5
    assert reader.stop.waits[0] < 3 < reader.stop.waits[3]


@every_kind
def test_a_wrong_token_stops_the_source_and_no_token_is_logged(reading, server, kind, caplog):
    caplog.set_level(logging.DEBUG)
    reader = reading(platform := server(kind))
    platform.fail(HANG_UP)
    reader.drain()
    assert all(finding.ok for finding in reader.feed.check())

    wrong = platform.token.replace("0123456789", "9876543210")
    reader.restart(token=wrong)
    assert (reader.poll(), reader.health.state) == (None, "stopped")
    assert "HTTP Request" in caplog.text
    kept = caplog.text + Path(f"{reader.store.database.name}-wal").read_text(errors="ignore")
    assert not any(secret in kept for secret in ("0123456789", "9876543210", LONG_POLL_KEY))


@every_kind
def test_a_cursor_of_the_first_release_is_taken_up(reading, server, kind):
    reader = reading(platform := server(kind), poll=False)
    kept = json.loads((Path(__file__).parent.parent / "stored/cursors-1.json").read_bytes())
    reader.store.save_cursor(
        reader.feed.name, kept[f"{platform.platform} {kind}"][reader.feed.name]
    )
    platform.post("first")
    assert (platform.post("second"), "second") in reader.drain()
    assert reader.health.state == "ok"
