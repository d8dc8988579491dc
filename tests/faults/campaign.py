"""Sending the posts, letting faults loose at random moments, and counting what came out."""

import base64
import json
import os
import random
import signal
import threading
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import sqlalchemy as sa
import tomli_w
from kafka import KafkaProducer
from kafka.errors import KafkaError

from elek.core import kafka, topics
from elek.core.errors import ElekError
from elek.core.settings import Settings
from elek.core.store import Store
from elek.core.store.tables import VERDICTS
from elek.models.bundle import Bundle
from elek.models.registry import Registry
from tests import toy
from tests.faults import faults
from tests.faults.role import POISON
from tests.faults.stage import Receiver, Role
from tests.services import local

ROOT = Path(__file__).parent.parent.parent
SECRET = "whsec_" + base64.b64encode(b"only for a receiver on loopback").decode()
BROKEN = [b"{oops", None, b"[" * 50_000, b'{"id": "no text"}', b"\xff\xfe"]
# No figure may stand still for longer than this while the pipeline drains.
PATIENCE = 200


def post(number):
    """Its text, and what must become of it."""
    chance = random.Random(number)
    if number % 1000 == 499:
        return f"{toy.CLEAN} {POISON}", "error"
    if number % 20_000 == 999:
        return "tea " * 30_000, "too long"
    rude = number % 25 == 0
    return toy.sentence(chance, *["zorblat"] * 3 * rude), "flag" if rude else "clean"


def record(number):
    fields = {"id": str(number), "text": post(number)[0], "channel": f"c{number % 7}"}
    return json.dumps(fields | {"author": f"a{number}"}).encode()


class Campaign:
    """With `broker` false it is `elek run` on SQLite, reading a file."""

    def __init__(self, folder, model, *, posts, seed, broker, outage):
        self.folder, self.posts, self.outage, self._model = folder, posts, outage, model
        self._with_broker, self.chance = broker, random.Random(seed)
        self.roles, self.servers, self.problems, self.outcomes = {}, {}, [], {}
        self._sent, self._rate, self._ended = 0, 0, threading.Event()

    def run(self, only=None):
        """`only` names the faults. Gives the counts."""
        with ExitStack() as stack:
            self._set_up(stack)
            chosen = faults.of(self.roles, self.servers)
            names = list(only or chosen)
            self.chance.shuffle(names)
            for name in names:
                time.sleep(self.chance.uniform(0.5, 2))
                self.expect(self._is_flowing(), f"the posts ran out before {name}")
                self.outcomes[name] = chosen[name](self) or ""
            self._rate = self.posts
            return self._count()

    def _set_up(self, stack):
        self.folder.mkdir(parents=True, exist_ok=True)
        self.receiver = stack.enter_context(Receiver())
        keys = {"home": str(self.folder / "home"), "model": str(self._model), "log_format": "json"}
        keys |= {"sinks": [{"type": "webhook", "url": self.receiver.url, "secret": SECRET}]}
        keys |= {"stall_seconds": 45, "sample_rate": 0, "trainer": {"enabled": False}}
        if self._with_broker:
            self.servers = {
                "Kafka": stack.enter_context(local.Kafka(self.folder / "kafka")),
                "Redis": stack.enter_context(local.Redis(self.folder / "redis")),
                "PostgreSQL": stack.enter_context(local.Postgres()),
            }
            keys |= {"kafka": self.servers["Kafka"].address, "redis": self.servers["Redis"].url}
            keys |= {"database": self.servers["PostgreSQL"].url}
            keys |= {"kafka_partitions": 4, "kafka_poll_interval": 6}
        (self.folder / "elek.toml").write_text(tomli_w.dumps(keys))
        self._settings = Settings(**keys)
        self._store = stack.enter_context(Store.open(self._settings))
        stack.callback(lambda: [role.end() for role in self.roles.values()])
        self._rate = self.posts / (5 * self.outage + 60)
        if self._with_broker:
            self._broker = kafka.Broker(self._settings)
            self._broker.create_topics()
            for name in ("worker 1", "worker 2", "alerts", "trends"):
                self.start(name, name.split()[0])
            sending = threading.Thread(target=self._send)
            sending.start()
            stack.callback(sending.join)
            stack.callback(self._ended.set)
        else:
            with (self.folder / "posts.jsonl").open("wb") as file:
                for number in range(self.posts):
                    file.writelines(line + b"\n" for line in self._records(number) if line)
            rate = self.posts / (3 * self.outage + 30)
            self.start("run", "run", "posts.jsonl", "--notify", "--rate", str(rate))
        self._wait("the first verdict", lambda: 0 if self._stored() else 1)

    def start(self, name, *arguments):
        environment = {k: v for k, v in os.environ.items() if not k.startswith("ELEK_")}
        environment["PYTHONPATH"] = str(ROOT)
        self.roles[name] = Role(name, arguments, self.folder, environment)
        return self.roles[name]

    def _records(self, number):
        broken = [BROKEN[number // 500 % len(BROKEN)]] if number % 500 == 250 else []
        return [*broken, record(number)]

    def _send(self):
        """Again and again, until the broker confirms."""
        topic = self._broker.name("posts")
        while self._sent < self.posts and not self._ended.is_set():
            try:
                with KafkaProducer(**self._broker.options, acks="all", linger_ms=20) as producer:
                    while self._sent < self.posts and not self._ended.wait(0.25):
                        end = min(self._sent + min(max(int(self._rate / 4), 1), 2000), self.posts)
                        receipts = [
                            producer.send(topic, value, str(number).encode())
                            for number in range(self._sent, end)
                            for value in self._records(number)
                        ]
                        for receipt in receipts:
                            receipt.get(60)
                        self._sent = end
            except KafkaError:
                time.sleep(1)

    def expect(self, holds, otherwise):
        if not holds:
            self.problems.append(otherwise)

    @contextmanager
    def rate(self, posts_a_second):
        before, self._rate = self._rate, posts_a_second
        yield
        self._rate = before

    @contextmanager
    def all_suspended(self):
        processes = [role.process for role in self.roles.values()]
        for process in processes:
            process.send_signal(signal.SIGSTOP)
        yield
        for process in processes:
            process.send_signal(signal.SIGCONT)

    def promote(self, name):
        Bundle.open(self._model).copy_to(self.folder / name)
        registry = Registry(self._settings)
        registry.promote(Bundle.open(self.folder / name).rewritten(name=name))
        return registry.find(None)

    def lag(self, group=kafka.WORKERS):
        return topics.lag(self._broker, group).records

    def settle(self):
        self._wait("the workers", lambda: self.lag() // 200)

    def _is_flowing(self):
        return self._sent < self.posts if self._with_broker else self.roles["run"].running

    def _stored(self):
        with self._store.database.reading() as connection:
            return connection.scalar(sa.select(sa.func.count()).select_from(VERDICTS))

    def _wait(self, what, left):
        """Until nothing is left, or that has not fallen for too long."""
        least, since = float("inf"), time.monotonic()
        while least and time.monotonic() - since < (1 if self.problems else PATIENCE):
            try:
                if (now := left()) < least:
                    least, since = now, time.monotonic()
            except ElekError:
                pass
            time.sleep(0.5)
        self.expect(not least, f"{what}: stalled with {least:,} left")

    def _count(self):
        expected = {str(number): post(number)[1] for number in range(self.posts)}
        flagged = {name for name, fate in expected.items() if fate == "flag"}
        errors = sum(fate not in ("flag", "clean") for fate in expected.values())
        # A file's row that is too long never becomes a post, and has only its dead letter.
        expected = {
            name: fate.replace("too long", "error")
            for name, fate in expected.items()
            if self._with_broker or fate != "too long"
        }
        self._wait("verdicts", lambda: len(expected) - self._stored())
        if self._with_broker:
            for group in (kafka.WORKERS, kafka.RECORDERS, kafka.TRENDS):
                self._wait(group.name, lambda group=group: self.lag(group))
            ended = [name for name, role in self.roles.items() if not role.running]
            self.expect(not ended, f"ended with status 0: {ended}")
        else:
            self._wait("the end of the run", lambda: int(self.roles["run"].running))
            # A run over files does not wait for a sink that is resting.
            self.start("delivery", "alerts")
        self._wait("alerts", lambda: len(flagged - self.receiver.ids.keys()))

        with self._store.database.reading() as connection:
            verdicts = connection.scalars(sa.select(VERDICTS.c.record)).all()
        fates = {
            v["id"]: "error" if v["error"] else "flag" if v["flagged"] else "clean"
            for v in verdicts
        }
        models = {verdict["model"].partition("-")[0] for verdict in verdicts if verdict["model"]}
        self.expect("corrupt" not in models, "a corrupt bundle scored")
        self.expect("swapped" in models or "a model swap" not in self.outcomes, "no swap")
        logs = "".join(path.read_text() for path in self.folder.glob("*.log"))
        self.expect("zorblat" not in logs and SECRET not in logs, "a log holds a text or a secret")
        self.expect(all(line[:1] == "{" for line in logs.splitlines()), "a log line is not JSON")
        letters = self._dead_letters()
        due = sum(
            value is not None or self._with_broker
            for n in range(self.posts)
            for value in self._records(n)[:-1]
        )
        due += errors
        return {
            "posts with no verdict": len(expected.keys() - fates.keys()),
            "wrong verdicts": sum(fates.get(name, fate) != fate for name, fate in expected.items()),
            "bad records with no dead letter": max(due - letters, 0),
            "alerts lost": len(flagged - self.receiver.ids.keys()),
            "alerts under two ids": sum(len(ids) > 1 for ids in self.receiver.ids.values()),
        }

    def _dead_letters(self):
        if not self._with_broker:
            return len({letter.origin for letter in self._store.dead_letters()})
        with topics.unread(self._broker, kafka.REPLAYERS) as waiting:
            return len({message.key for message in waiting.messages()})
