from datetime import UTC, datetime, timedelta

import pytest

from elek.models.normalise import normalise
from elek.producers.weibo.posts import moment, plain
from tests.platforms.weibo import LOGIN, NOTHING, Weibo

CUT = '今天的会议主要讨论了 ...<a href="/status/1">全文</a>'


def test_html_keeps_emoji_and_topics_and_drops_people():
    markup = (
        "回复<a href='/n/小明'>@小明</a>:好<span class=url-icon><img alt=[怒] src=x></span><br />"
        '<a><img src="icon"><span class="surl-text">#话题#</span></a> 1 &lt; 2'
    )
    assert plain(markup) == "回复@user :好[怒]\n#话题# 1 < 2"
    assert "user" not in normalise(plain(markup))


def test_times_are_beijing_time():
    assert moment("Tue Jun 08 09:35:04 +0800 2021") == datetime(2021, 6, 8, 1, 35, 4, tzinfo=UTC)
    assert moment("2021-06-08") == datetime(2021, 6, 7, 16, tzinfo=UTC)
    assert abs(datetime.now(UTC) - moment("5分钟前") - timedelta(minutes=5)) < timedelta(minutes=1)
    assert moment("昨天 12:30").astimezone(UTC).hour == 4


def test_a_long_post_is_fetched_whole_or_marked_partial(reading):
    weibo = Weibo()
    weibo.post(CUT, isLongText=True)
    weibo.long_texts[weibo.post(CUT, isLongText=True)] = "全部<br />内容"
    whole, cut = reading(weibo).posts
    assert (whole.text, whole.partial, cut.partial) == ("全部\n内容", False, True)


def test_a_timelines_new_comments_are_read(reading):
    weibo = Weibo("users")
    post = weibo.post("微博")
    reader = reading(weibo)
    written = [(weibo.comment(post, f"评论{at}"), f"评论{at}") for at in range(50)]
    assert reader.drain() == written


def test_a_search_that_outruns_its_pages_reports_the_gap(reading):
    reader = reading(weibo := Weibo())
    for at in range(810):
        weibo.post(f"微博{at}")
    assert len(reader.drain()) == 800
    assert "longer than the 20 pages" in reader.health.last_gap


@pytest.mark.parametrize(
    ("reply", "state", "least_wait"),
    [
        (NOTHING, "ok", 0),
        ((200, {"ok": 0}), "ok", 0),
        ((200, {"ok": 0, "msg": "请求过于频繁"}), "waiting", 0),
        ((432, ""), "ok", 30),
        ((418, ""), "ok", 900),
        ((403, ""), "ok", 900),
        (LOGIN, "stopped", 0),
        ((200, {"ok": 0, "url": "https://m.weibo.example/captcha"}), "stopped", 0),
        ((302, ""), "stopped", 0),
    ],
)
def test_each_refusal_gets_its_reaction(reading, reply, state, least_wait):
    reader = reading(weibo := Weibo(), poll=False)
    weibo.fail(reply)
    reader.poll()
    assert reader.health.state == state
    assert len(weibo.requests) == 1 + bool(least_wait)
    assert sum(reader.stop.waits) >= least_wait


def test_finding_nothing_again_and_again_is_reported(reading, caplog):
    reader = reading(Weibo())
    for _ in range(6):
        reader.poll()
    assert caplog.text.count("expired cookie") == 1
