"""The command, a Kafka worker and HTTP, beside the library call. Servers and clients share the
machine's cores with elek.
"""

import asyncio
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import psutil
import redis
from kafka import KafkaConsumer, KafkaProducer, TopicPartition

from benchmarks.speed.timing import Row, speed
from elek import Moderator
from tests.services import as_processes, local
from tests.topics import eventually

ELEK = [sys.executable, "-m", "elek"]
TOKEN = "only-for-this-benchmark"
CLIENTS = 64
PARTITIONS = 4


def seconds(*arguments):
    began = time.perf_counter()
    subprocess.run([*ELEK, *arguments], check=True, capture_output=True)
    return time.perf_counter() - began


@contextmanager
def running(*arguments, **settings):
    environment = os.environ | {f"ELEK_{key.upper()}": str(each) for key, each in settings.items()}
    with subprocess.Popen([*ELEK, *arguments], env=environment, stderr=subprocess.DEVNULL) as child:
        try:
            yield child
        finally:
            child.terminate()


def _line(number, text):
    fields = {"id": str(number), "text": text, "author": f"u{number}", "channel": f"c{number % 9}"}
    return json.dumps(fields, ensure_ascii=False).encode()


def _from_a_file(texts):
    Path("in.jsonl").write_bytes(b"\n".join(_line(*each) for each in enumerate(texts)))
    return len(texts) / seconds("score", "in.jsonl", "-o", "out.jsonl", "--overwrite")


async def _ask(port, texts):
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    for text in texts:
        body = json.dumps({"text": text}).encode()
        head = f"POST /v1/score HTTP/1.1\r\nhost: x\r\nauthorization: Bearer {TOKEN}\r\n"
        writer.write(f"{head}content-length: {len(body)}\r\n\r\n".encode() + body)
        answer = await reader.readuntil(b"\r\n\r\n")
        assert answer.startswith(b"HTTP/1.1 200")
        await reader.readexactly(int(answer.partition(b"content-length: ")[2].split()[0]))
    writer.close()


def _over_http(texts):
    async def ask_all(port, some):
        await asyncio.gather(*(_ask(port, some[at::CLIENTS]) for at in range(CLIENTS)))

    port = local.free_port()
    with running("serve", "--port", str(port), token=TOKEN) as server:
        eventually(lambda: psutil.Process(server.pid).net_connections())
        asyncio.run(ask_all(port, texts[:500]))
        return speed(lambda some: asyncio.run(ask_all(port, some)), texts[500:])


class _Topics:
    def __init__(self, address):
        self._producer = KafkaProducer(bootstrap_servers=address, linger_ms=0, batch_size=1 << 17)
        self._consumer = KafkaConsumer(bootstrap_servers=address)
        self._verdicts = [TopicPartition("elek.verdicts", at) for at in range(PARTITIONS)]
        self._sent = 0

    def send(self, texts):
        for text in texts:
            self._sent += 1
            self._producer.send("elek.posts", _line(self._sent, text), str(self._sent).encode())
        self._producer.flush()

    def _done(self):
        return sum(self._consumer.end_offsets(self._verdicts).values())

    def drain(self):
        eventually(lambda: self._done() >= self._sent, 3600)

    def throughput(self, worker, texts):
        """The worker is held until all the posts are there."""
        worker.suspend()
        holding = threading.Timer(7, worker.resume)
        holding.start()
        self.send(texts)
        holding.cancel()
        worker.resume()
        left = self._sent - self._done()
        return speed(lambda _: self.drain(), range(left))

    def latencies(self, texts, rate):
        """From each post's turn to be sent to its verdict's time on the topic."""
        self._consumer.assign(self._verdicts)
        for partition, end in self._consumer.end_offsets(self._verdicts).items():
            self._consumer.seek(partition, end)
        first, began, tick = self._sent + 1, time.time(), max(round(rate / 100), 1)
        for at in range(0, len(texts), tick):
            time.sleep(max(began + at / rate - time.time(), 0))
            self.send(texts[at : at + tick])
        found = []
        while len(found) < len(texts):
            for messages in self._consumer.poll(1000).values():
                turns = ((int(json.loads(m.value)["id"]) - first) // tick * tick for m in messages)
                found += [
                    m.timestamp / 1000 - began - turn / rate
                    for m, turn in zip(messages, turns, strict=True)
                ]
        return found

    def close(self):
        self._producer.close()
        self._consumer.close()


@contextmanager
def worker_on_kafka():
    with (
        tempfile.TemporaryDirectory() as folder,
        as_processes(Path(folder)) as services,
        running("worker", **services._asdict(), kafka_partitions=PARTITIONS) as child,
    ):
        time.sleep(5)
        topics = _Topics(services.kafka)
        topics.send(["good morning"])
        topics.drain()
        yield psutil.Process(child.pid), topics, services
        topics.close()


def rows(inputs, model):
    yield Row("elek --help", min(seconds("--help") for _ in range(3)), "s")
    yield Row(
        "First verdict, warm", min(seconds("score", "--text", "you fool") for _ in range(3)), "s"
    )

    moderator = Moderator.load(model)
    moderator.score(inputs.draw("feed", 500))

    def beside_library(what, measure, texts):
        """The library is timed just before and after, as a machine's speed wanders."""
        before = speed(moderator.score, inputs.draw("feed", 6000))
        own = measure(texts)
        after = speed(moderator.score, inputs.draw("feed", 6000))
        return Row(what, own, peer="the library", theirs=(before + after) / 2)

    texts = inputs.draw("feed", 100_000)
    yield beside_library(f"elek score, {len(texts):,} rows, with start-up", _from_a_file, texts)
    texts = inputs.draw("feed", 12_000)
    yield beside_library(f"HTTP, {CLIENTS} clients, a post each", _over_http, texts)

    with worker_on_kafka() as (worker, topics, services):
        topics.throughput(worker, inputs.draw("feed", 3000))
        texts = inputs.draw("feed", 20_000)
        yield (row := beside_library("Kafka worker", partial(topics.throughput, worker), texts))
        capacity = row.elek
        yield Row("Kafka worker, cache hits", topics.throughput(worker, texts * 4))
        found = topics.latencies(inputs.draw("feed", int(capacity * 8)), capacity / 2)
        median, late = np.quantile(found, [0.5, 0.99]) * 1000
        yield Row("Post to verdict at half load, p99", late, "ms", note=f"median {median:.0f} ms")
        with redis.Redis.from_url(services.redis) as cache:
            entry = cache.info("memory")["used_memory"] / cache.dbsize()
        yield Row("Redis memory for a cached text", entry, "bytes")


def memory(inputs, _):
    """A worker's resident memory, mapped files included, over a million distinct chat lines."""
    with worker_on_kafka() as (worker, topics, _):
        for tenth in range(1, 11):
            topics.send(inputs.draw("chat", 100_000))
            topics.drain()
            if tenth in (1, 5, 10):
                yield Row(
                    f"Worker's memory after {tenth * 100_000:,} posts",
                    worker.memory_info().rss / 1e6,
                    "MB",
                )
