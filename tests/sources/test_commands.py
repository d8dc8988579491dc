"""`elek init`, `doctor`, `run` and `fetch`, with several platforms at once."""

import json
import sqlite3
import tomllib
from contextlib import ExitStack, closing
from datetime import timedelta

import pytest
import tomli_w

from elek import ElekError
from elek.core.clock import now
from elek.core.health import Health
from elek.core.settings import Settings
from elek.core.store import Store, locate
from tests import topics, toy
from tests.platforms.telegram import Telegram
from tests.platforms.vk import Vk
from tests.platforms.weibo import Weibo
from tests.platforms.youtube import YouTube
from tests.topics import eventually

pytestmark = pytest.mark.usefixtures("own_topics")


@pytest.fixture
def platforms(tmp_path):
    with ExitStack() as stack:
        running = [stack.enter_context(server()) for server in (Telegram, YouTube, Vk, Weibo)]
        budgets = {"youtube": {"daily_units": 10**9}, "vk": {"monthly_calls": 10**9}}
        sources = [
            each.settings(poll_seconds=0.1, **budgets.get(each.platform, {})) for each in running
        ]
        (tmp_path / "elek.toml").write_text(tomli_w.dumps({"sources": sources}), encoding="utf-8")
        yield running


def alerts(*processes):
    lines = [line for each in processes for line in each.log.read_text().splitlines()]
    return sorted(json.loads(line)["source"] for line in lines if line.endswith("}"))


def test_from_a_token_and_a_chats_name_to_an_alert(elek, spawn, tmp_path, monkeypatch):
    assert "set ELEK_TELEGRAM_TOKEN" in elek("init", "--telegram", "@our_group").stdout
    assert "--overwrite" in elek("init", status=1).stderr
    assert "ELEK_TELEGRAM_TOKEN is not set" in elek("doctor", status=1).stdout
    file = tmp_path / "elek.toml"
    assert file.stat().st_mode & 0o077 == 0
    with Telegram() as telegram:
        monkeypatch.setenv("ELEK_TELEGRAM_TOKEN", telegram.token)
        file.write_text(f'{file.read_text()}api_url = "{telegram.url}"\n')
        assert "@our_group (channel -1001234567890): the bot is an admin" in elek("doctor").stdout

        process = spawn("run")
        id_ = telegram.post(toy.CLEAN)
        for text in (toy.INSULT, toy.INSULT):
            telegram.edit(id_, text)
        eventually(lambda: not telegram.pending)
        process.terminate()
        assert process.wait() == 0
    assert alerts(process) == ["telegram"]
    assert telegram.token not in process.log.read_text()


def test_every_example_in_the_template_is_a_valid_setting(elek, tmp_path):
    elek("init")
    lines = (tmp_path / "elek.toml").read_text(encoding="utf-8").splitlines()
    examples = [line[2:] for line in lines if " = " in line or line.endswith("]]")]
    assert len(Settings(**tomllib.loads("\n".join(examples))).sources) == 4


def test_one_source_failing_or_a_kill_costs_the_others_nothing(platforms, spawn, elek, tmp_path):
    platforms[3].token = "expired"
    first = spawn("run")
    for platform in platforms:
        platform.post(toy.INSULT)
    eventually(lambda: len(alerts(first)) == 3)
    eventually(lambda: "stopped: Weibo asks for a login" in first.log.read_text())
    first.kill()
    first.wait()
    for platform in platforms:
        platform.post(toy.THREAT)
    second = spawn("run")
    eventually(lambda: len(alerts(second)) >= 3)
    assert alerts(first, second) == sorted(["telegram", "vk", "youtube"] * 2)
    with closing(sqlite3.connect(tmp_path / "home/elek.db")) as database:
        assert database.execute("SELECT count(*) FROM alerts").fetchone() == (6,)

    problems = [line for line in elek("doctor", status=1).stdout.splitlines() if "PROBLEM" in line]
    assert len(problems) == 2
    assert all("weibo:search" in line for line in problems)
    platforms[3].token = Weibo.token
    assert "when last run it was stopped" in elek("doctor").stdout


def test_when_every_source_has_stopped_so_does_the_command(platforms, elek):
    for platform in platforms:
        platform.token = "revoked"
    assert "no source is left running" in elek("run", status=1).stderr


def test_fetch_publishes_to_kafka(platforms, cluster, spawn, elek):
    assert "ok      Redis" in elek("doctor").stdout
    for platform in platforms:
        platform.post(toy.CLEAN)
    spawn("fetch")
    eventually(lambda: topics.count("posts") == 4)
    posts = topics.read("posts")
    assert sorted(post["source"] for post in posts) == ["telegram", "vk", "weibo", "youtube"]
    assert all(post["author"].startswith("anon-") for post in posts)


def test_a_source_that_is_silent_or_failing_for_long_is_visible(platforms, elek):
    long_ago = now() - timedelta(hours=30)
    with Store(locate(Settings.load())) as store:
        store.save_health(Health(source="telegram:bot:7001", last_post=long_ago))
        store.save_health(Health(source="vk:wall:our_club", state="failing", since=long_ago))
        store.save_health(Health(source="youtube:video:dQw4w9WgXcQ", state="failing"))
    problems = [line for line in elek("doctor", status=1).stdout.splitlines() if "PROBLEM" in line]
    assert [line.split("it was ")[1].split()[0] for line in problems] == ["silent", "failing"]


@pytest.mark.parametrize(
    ("block", "message"),
    [
        ('platform = "youtube"\ntoken = "k"\nvideo = ["x"]', "'video' for youtube.*'videos'"),
        ('platform = "vk"\ntoken = "k"', "names nothing to read"),
        ('platform = "myspace"', "'youtube', 'telegram', 'vk', 'weibo'"),
        ('platform = "weibo"\ntoken = "a\\nb"\nusers = [1]', "line break"),
    ],
)
def test_a_wrong_source_is_named(tmp_path, block, message):
    (tmp_path / "elek.toml").write_text(f"[[sources]]\n{block}")
    with pytest.raises(ElekError, match=message):
        Settings.load().sources[0].secret()
