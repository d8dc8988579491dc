"""The pipeline with no broker, and its store."""

import json
import sqlite3
import subprocess
import threading
from contextlib import closing

import pytest

from elek import ElekError
from elek.core.authors import Authors
from elek.core.settings import Settings
from elek.core.store import Store
from elek.producers.files.archive import Archive
from elek.producers.files.source import ArchiveSource
from elek.producers.pump import pump
from tests import toy
from tests.topics import eventually


@pytest.fixture(autouse=True)
def _toy_model(light_bundle, monkeypatch):
    monkeypatch.setenv("ELEK_MODEL", str(light_bundle))


@pytest.fixture
def stored(tmp_path):
    def stored(table):
        with closing(sqlite3.connect(tmp_path / "home/elek.db")) as database:
            return [json.loads(row) for [row] in database.execute(f"SELECT record FROM {table}")]

    return stored


def test_alerts_are_stored_and_printed_once(elek, stored, tmp_path):
    lines = [{"id": 1, "text": toy.CLEAN, "author": "Dana"}, {"id": 2, "text": toy.INSULT}]
    posts = tmp_path / "posts.jsonl"
    posts.write_text("\n".join([*map(json.dumps, lines), "{oops"]))
    [alert] = map(json.loads, elek("run", posts).stdout.splitlines())
    assert (alert["id"], alert["text"], alert["kind"]) == ("2", toy.INSULT, "flag")
    assert stored("alerts") == [alert]
    assert [letter["origin"] for letter in stored("dead_letters")] == ["posts.jsonl line 3"]
    kept = json.dumps(stored("verdicts"))
    assert toy.CLEAN not in kept
    assert "Dana" not in kept

    assert "has nothing new" in elek("run", posts).stderr
    edit = {"id": 1, "text": toy.THREAT}
    posts.write_text("\n".join(map(json.dumps, [*lines, edit, edit])))
    assert [json.loads(line)["id"] for line in elek("run", posts).stdout.splitlines()] == ["1"]
    assert (len(stored("verdicts")), len(stored("alerts"))) == (3, 2)


def test_a_killed_run_resumes_and_loses_nothing(elek, spawn, stored, tmp_path):
    rows = toy.labelled(3000)
    posts = toy.write_csv(tmp_path / "posts.csv", rows)
    first = spawn("run", posts, "--rate", 500)
    eventually(lambda: first.log.read_text().count("\n") > 100)
    first.kill()
    first.wait()
    assert len(stored("verdicts")) < 3000
    assert "3,000 verdicts" not in elek("run", posts).stderr
    assert sorted(int(verdict["id"]) for verdict in stored("verdicts")) == list(range(1, 3001))
    assert len(stored("alerts")) == sum(label != "neutral" for _, label in rows)


def test_a_pipe_is_moderated_as_it_comes_until_sigterm(spawn):
    process = spawn("run", "-", stdin=subprocess.PIPE)
    process.stdin.write(json.dumps({"text": toy.INSULT}).encode() + b"\n")
    process.stdin.flush()
    eventually(lambda: toy.INSULT in process.log.read_text())
    process.terminate()
    assert process.wait(30) == 0


def test_the_cursor_moves_only_after_the_sink_confirms(tmp_path):
    class FailsSecond:
        pages = 0

        def publish(self, records):
            self.pages += 1
            if self.pages == 2:
                raise ElekError("not confirmed")

    source = ArchiveSource(Archive(toy.write_csv(tmp_path / "posts.csv", toy.labelled(2500))))
    with Store(tmp_path / "store.db") as store:
        with pytest.raises(ElekError):
            pump(source, FailsSecond(), Authors(Settings()), store, threading.Event())
        assert next(source.pages(store.cursor(source.name))).items[0].id == "1025"


def test_a_store_from_a_newer_elek_is_refused(tmp_path):
    with Store(tmp_path / "store.db") as store, store.database.writing() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(ElekError, match="newer elek"):
        Store(tmp_path / "store.db")


def test_a_file_that_is_no_database_is_named(elek, tmp_path, monkeypatch):
    (tmp_path / "notes").write_text("not a database, but long enough to be read as one")
    monkeypatch.setenv("ELEK_DATABASE", "sqlite:///notes")
    assert "cannot use the store notes" in elek("run", "-", status=1).stderr
