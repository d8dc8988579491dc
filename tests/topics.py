"""Looking at Kafka from outside, as someone else's client would."""

import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition
from kafka.errors import (
    CoordinatorLoadInProgressError,
    CoordinatorNotAvailableError,
    NotCoordinatorError,
)

from elek.core.kafka import Broker
from elek.core.settings import Settings
from elek.workers.consumer import consume


def eventually(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.1)
    return result


def broker():
    return Broker(Settings.load())


def send(*values, topic="posts", partition=0, **options):
    broker().create_topics()
    with KafkaProducer(**broker().options, **options) as producer:
        for value in values:
            content = json.dumps(value).encode() if isinstance(value, dict) else value
            producer.send(broker().name(topic), content, b"key", partition=partition).get(30)


@contextmanager
def _reader(suffix):
    topic = broker().name(suffix)
    with KafkaConsumer(**broker().options, fetch_max_wait_ms=50) as consumer:
        partitions = [TopicPartition(topic, at) for at in consumer.partitions_for_topic(topic)]
        yield consumer, consumer.end_offsets(partitions)


def read(suffix):
    """Everything that the topic holds now."""
    records = []
    with _reader(suffix) as (consumer, ends):
        consumer.assign(list(ends))
        consumer.seek_to_beginning()
        while any(consumer.position(partition) < end for partition, end in ends.items()):
            for messages in consumer.poll(500, 10_000).values():
                records += [json.loads(message.value) for message in messages]
    return records


def count(suffix):
    with _reader(suffix) as (_, ends):
        return sum(ends.values())


def committed(group="workers"):
    group = broker().name(group)
    with KafkaAdminClient(**broker().options) as admin:
        try:
            offsets = admin.list_group_offsets(group)[group]
        except (CoordinatorNotAvailableError, CoordinatorLoadInProgressError, NotCoordinatorError):
            return 0  # A new broker sets its groups up at the first request.
        return sum(max(at.offset, 0) for at in offsets.values())


def drained():
    return eventually(lambda: committed() == count("posts"))


@contextmanager
def consuming(stage):
    """Run the worker's loop on a thread, with any stage."""
    stop = threading.Event()
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(consume, broker(), stage, stop)
        try:
            yield running
        finally:
            stop.set()
