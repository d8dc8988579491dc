import json

import pytest

from elek.models.normalise import normalise
from tests.platforms.telegram import CHAT, Telegram, error


@pytest.fixture
def telegram():
    return Telegram()


def test_a_caption_is_read_and_a_quoted_insult_is_not(reading, telegram):
    telegram.post("", caption="under a photo")
    telegram.post("please stop", reply_to_message={"text": "insult"}, quote={"text": "insult"})
    telegram.post("", sticker={})
    telegram.post("in a channel", kind="channel_post")
    telegram.post("", rich_message={"blocks": []})
    reader = reading(telegram)
    assert [post.text for post in reader.posts] == ["under a photo", "please stop", "in a channel"]
    assert reader.posts[0].url == "https://t.me/Our_Group/101"
    assert reader.letters == ["a rich message, which elek cannot read"]


def test_channels_behind_one_placeholder_are_two_authors(reading, telegram):
    for channel in (-1001, -1002):
        telegram.post("hello", sender_chat={"id": channel})
    assert len({post.author for post in reading(telegram).posts}) == 2


def test_a_persons_name_does_not_reach_the_model_but_words_linked_to_them_do(reading, telegram):
    person = {"type": "text_mention", "user": {"first_name": "Dana", "last_name": "Li"}}
    entities = [person | {"offset": 3, "length": 7}, person | {"offset": 20, "length": 5}]
    telegram.post(
        "🌷 Dana Li @dana_li, idiot", entities=[entities[0], entities[1] | {"offset": 21}]
    )
    assert normalise(reading(telegram).posts[0].text) == "tulip idiot"


def test_only_chosen_chats_are_read_also_after_an_upgrade(reading, telegram):
    old, new = {"id": -55, "type": "group"}, {"id": -10055, "type": "supergroup"}
    telegram.post("before", chat=old)
    telegram.post("elsewhere")
    telegram.post("", chat=old, migrate_to_chat_id=-10055)
    reader = reading(telegram, chats=[-55])
    reader.restart(chats=[-55])
    telegram.post("after", chat=new)
    reader.poll()
    links = [(post.text, post.url) for post in reader.posts]
    assert links == [("before", None), ("after", "https://t.me/c/55/104")]


def test_with_no_chats_chosen_every_group_is_read_but_no_private_chat(reading, telegram):
    telegram.post("private", chat=CHAT | {"type": "private"})
    telegram.post("public")
    assert [post.text for post in reading(telegram, chats=[]).posts] == ["public"]


def test_update_ids_may_start_lower_after_a_quiet_week(reading, telegram):
    telegram.post("first")
    reader = reading(telegram)
    reader.poll()
    telegram.next_update = 17
    telegram.post("second")
    assert [text for _, text in reader.drain()] == ["second"]
    assert telegram.requests[-1][1]["offset"] == "18"


def test_more_than_a_day_away_is_reported_as_a_gap(reading, telegram):
    reader = reading(telegram)
    cursor = json.loads(reader.store.cursor(reader.feed.name))
    reader.store.save_cursor(
        reader.feed.name, json.dumps(cursor | {"polled": cursor["polled"] - 90_000})
    )
    reader.drain()
    [letter] = reader.letters
    assert letter.startswith("gap: not read since")


OTHER_POLLER = error(409, "Conflict: terminated by other getUpdates request")


@pytest.mark.parametrize(
    ("replies", "state", "pause", "said"),
    [
        ([error(429, "Too Many Requests", retry_after=37)], "waiting", 37, "pause"),
        ([OTHER_POLLER] * 2, "ok", 0.2, ""),
        ([OTHER_POLLER] * 6, "stopped", None, "another program polls"),
        (
            [error(409, "Conflict: can't use getUpdates method while webhook is active")],
            "stopped",
            None,
            "webhook",
        ),
        ([error(404, "Not Found")], "stopped", None, "@BotFather"),
    ],
)
def test_each_error_gets_its_reaction(reading, telegram, replies, state, pause, said):
    reader = reading(telegram)
    telegram.fail(*replies)
    assert (reader.poll(), reader.health.state) == (pause, state)
    assert said in reader.health.detail
    assert {path.partition("/")[2] for path, _ in telegram.requests} == {"getUpdates"}


@pytest.mark.parametrize(
    ("state", "chats", "problem"),
    [
        ({"status": "member"}, ["@our_group"], "privacy mode hides its messages"),
        ({"status": "member", "privacy": False}, ["@our_group"], None),
        ({"status": "kicked"}, ["@our_group"], "not an admin"),
        ({}, ["@unknown"], "chat not found"),
        ({}, [], "/setprivacy"),
        ({"webhook": "https://example.org/hook"}, ["@our_group"], "has a webhook"),
    ],
)
def test_the_doctor_knows_privacy_mode_and_the_bots_rights(
    reading, telegram, state, chats, problem
):
    vars(telegram).update(state)
    findings = reading(telegram, poll=False, chats=chats).feed.check()
    assert [problem in finding.text for finding in findings if not finding.ok] == [True] * bool(
        problem
    )
    assert not any("getUpdates" in path for path, _ in telegram.requests)
