import pytest

from elek.producers.live import sweep
from tests.platforms.youtube import VIDEO, YouTube, error

DAY = 86_400


def test_replies_that_are_not_inline_come_too_even_across_a_spent_quota(reading):
    reader = reading(youtube := YouTube())
    top = youtube.post("top")
    replies = {youtube.post(f"reply {at}", parent=top) for at in range(8)}
    youtube.quota = 1
    assert 0 < reader.poll() <= 25 * 3600
    assert (len(reader.posts), reader.health.state) == (6, "waiting")
    assert "spent until" in reader.health.detail

    youtube.quota, asked = 100, len(youtube.requests)
    reader.restart()
    reader.poll()
    assert len(youtube.requests) == asked

    youtube.token += "-of-another-project"
    reader.restart()
    reader.drain()
    assert sorted(post.id for post in reader.posts) == sorted({top, *replies})
    assert reader.posts[-1].url == f"https://www.youtube.com/watch?v={VIDEO}&lc={max(replies)}"


def test_a_reply_to_an_older_thread_is_found_by_the_hourly_rescan(reading, monkeypatch):
    youtube = YouTube()
    oldest, *_ = [youtube.post(f"text {at}", age=DAY - at) for at in range(100)]
    reader = reading(youtube)
    late = youtube.post("@Айгерім-k2 late", parent=oldest)
    youtube.requests.clear()
    assert (reader.drain(), len(youtube.requests)) == ([], 1)
    monkeypatch.setattr(sweep, "_RESCAN_EVERY", 0)
    assert reader.drain() == [(late, "@user late")]


def test_a_channel_is_read_back_only_as_far_as_asked(reading):
    youtube = YouTube("channels")
    youtube.post("old", age=5 * DAY)
    youtube.post("recent", age=DAY)
    assert [post.text for post in reading(youtube, backfill_days=2).posts] == ["recent"]


def test_a_found_video_comes_with_its_comments(reading):
    youtube = YouTube()
    youtube.post("a comment")
    youtube.kind, youtube.target = "searches", "words"
    youtube.post("Tom &amp; Jerry")
    youtube.videos[0]["id"]["videoId"] = VIDEO
    assert [post.text for post in reading(youtube).posts] == ["Tom & Jerry", "a comment"]
    assert youtube.requests[0][1].items() >= {"order": "date", "safeSearch": "none"}.items()


def test_polls_are_spread_over_what_is_left_of_the_day(reading):
    reader = reading(YouTube(), daily_units=12, poll_seconds=0.001)
    pause = reader.poll()
    unspent, seconds = reader.feed.shares[0].budget.left()
    assert (unspent, pause) == (10, pytest.approx(seconds / 10, abs=1))


@pytest.mark.parametrize(
    ("replies", "state", "retries"),
    [
        ([error(403, "rateLimitExceeded")], "ok", 1),
        ([error(403, "userRateLimitExceeded"), error(429, "any")], "ok", 2),
        ([error(400, "processingFailure")] * 2, "ok", 0),
        ([error(400, "processingFailure")] * 3, "waiting", 0),
        *(([error(403, each)], "unavailable", 0) for each in ("commentsDisabled", "forbidden")),
        *(([error(404, each)], "unavailable", 0) for each in ("videoNotFound", "channelNotFound")),
        *(([error(400, each)], "stopped", 0) for each in ("badRequest", "incompatibleParameters")),
        ([error(403, "accessNotConfigured")], "stopped", 0),
        ([error(401, "authError")], "stopped", 0),
    ],
)
def test_each_error_gets_its_reaction(reading, replies, state, retries):
    reader = reading(youtube := YouTube())
    youtube.fail(*replies)
    assert (reader.poll() is None) == (state == "stopped")
    assert (reader.health.state, len(reader.stop.waits)) == (state, retries)


def test_a_page_token_that_is_refused_restarts_from_the_top(reading):
    reader = reading(youtube := YouTube())
    written = [youtube.post(f"text {at}") for at in range(60)]
    # The second page's first thread is deleted as soon as the first page has been read.
    reader.after_publishing = lambda: youtube.replies.pop(written[19], None)
    assert {id_ for id_, _ in reader.drain()} == {*written} - {written[19]}
    assert len(reader.stop.waits) == 1


def test_one_odd_thread_stops_nothing(reading):
    reader = reading(youtube := YouTube())
    odd, _ = youtube.post("odd"), youtube.post("fine")
    del youtube.comments[odd]["snippet"]["publishedAt"]
    assert [text for _, text in reader.drain()] == ["fine"]
    assert reader.letters == ["an item has an unexpected form: 'publishedAt'"]


def test_live_chat_keeps_its_interval_reports_a_lost_position_and_ends(reading):
    reader = reading(youtube := YouTube("live_chats"), daily_units=10**9)
    youtube.chat += [
        {"id": "gone", "snippet": {"type": "tombstone"}},
        {
            "id": "paid",
            "snippet": {"displayMessage": "$5", "superChatDetails": {"userComment": "hi"}},
        },
    ]
    assert (reader.poll(), [post.text for post in reader.posts]) == (7, ["hi"])
    youtube.fail(error(400, "pageTokenInvalid"))
    reader.poll()
    assert "no longer knows the chat's position" in reader.health.last_gap
    youtube.fail(error(403, "liveChatEnded"))
    assert (reader.poll(), reader.health.state) == (None, "ended")
