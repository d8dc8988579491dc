"""Consuming from Kafka. `_Session.step` alone owns the order: consume, publish, confirm, commit."""

import logging
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing
from typing import Any

from kafka import ConsumerRebalanceListener, KafkaConsumer, OffsetAndMetadata
from kafka import errors as kafka_errors

from elek.core import metrics, vitals
from elek.core.errors import BrokerError, InputError, StoreError
from elek.core.kafka import WORKERS, Broker, Group, KafkaSink
from elek.core.records import DeadLetter, Label, Record, parse_object
from elek.core.seams import Sink

# With a shorter wait kafka-python 3.0 can join its group and never get partitions.
_POLL_MS = 1000
# Each batch waits for the broker twice. On cache hits, smaller ones would do little else.
_BATCH_RECORDS = 4096
_SESSION_MS = 10_000
_PAUSE_BEFORE_RETRY = 2.0

log = logging.getLogger(__name__)


def consume(
    broker: Broker, stage: Callable[[Sink], Sink], stop: threading.Event, group: Group = WORKERS
) -> None:
    """Feed records to `stage(sink)` until `stop` is set, finishing the batch in hand.

    After a failure of the broker or the store it starts afresh from the committed offsets: records
    may then be handled twice, under the same event id, but none is skipped.
    """
    with vitals.pulse(group.name) as pulse:
        while not stop.is_set():
            try:
                with (
                    KafkaSink(broker) as sink,
                    closing(_Session(broker, stage(sink), group)) as session,
                ):
                    while not stop.is_set():
                        with broker.attempt("read from"):
                            session.step()
                        pulse.beat(ready=session.joined)
            except (BrokerError, StoreError) as error:
                log.warning("%s; trying again", error)
                pulse.beat(ready=False)
                stop.wait(_PAUSE_BEFORE_RETRY)


def _decode(kind: type[Record], message: Any) -> Record:
    try:
        fields = parse_object(message.value)
        if kind is Label:
            # So that one which comes again is known as the same, and outvotes nothing later.
            fields["created_at"] = fields.get("created_at") or message.timestamp / 1000
        return kind.parse(fields)
    except InputError as error:
        origin = f"{message.topic} partition {message.partition} offset {message.offset}"
        return DeadLetter.of(str(error), origin, message.value)


class _Membership(ConsumerRebalanceListener):  # type: ignore[misc]
    def __init__(self) -> None:
        self.waiting_since: float | None = time.monotonic()

    def on_partitions_revoked(self, revoked: object) -> None:
        self.waiting_since = self.waiting_since or time.monotonic()

    def on_partitions_assigned(self, assigned: set[object]) -> None:
        self.waiting_since = None
        log.info("reading %d partitions", len(assigned))


class _Session:
    """One membership of a group."""

    def __init__(self, broker: Broker, stage: Sink, group: Group) -> None:
        self._kinds = {broker.topic(kind): kind for kind in group.kinds}
        self._broker, self._group = broker, group.name
        self._stage = stage
        self._next: dict[Any, int] = {}
        self._interval = broker.settings.kafka_poll_interval
        self._membership = _Membership()
        self._heard = time.monotonic()
        self._scoring = ThreadPoolExecutor(1, thread_name_prefix="elek-batch")
        with broker.attempt("reach"):
            self._consumer = KafkaConsumer(
                **broker.options,
                group_id=broker.name(group.name),
                enable_auto_commit=False,
                # Any other choice would pass over expired posts in silence.
                auto_offset_reset="none",
                allow_auto_create_topics=False,
                max_poll_records=_BATCH_RECORDS,
                max_poll_interval_ms=int(self._interval * 1000),
                session_timeout_ms=_SESSION_MS,
                heartbeat_interval_ms=1000,
            )
            self._consumer.subscribe(list(self._kinds), listener=self._membership)

    @property
    def joined(self) -> bool:
        return self._membership.waiting_since is None

    def step(self) -> None:
        batch = self._poll()
        metrics.LAG.labels(self._group).set(self._lag(batch))
        if not batch:
            self._check_alive()
            return
        records = [
            _decode(self._kinds[m.topic], m) for messages in batch.values() for m in messages
        ]
        self._await(self._scoring.submit(self._stage.publish, records))
        oldest = min(messages[0].timestamp for messages in batch.values()) / 1000
        metrics.LATENCY.labels(self._group).observe(max(time.time() - oldest, 0))
        self._commit({partition: messages[-1].offset + 1 for partition, messages in batch.items()})

    def _lag(self, batch: dict[Any, list[Any]]) -> int:
        """With the batch in hand, by what the broker last said."""
        self._next |= {partition: messages[-1].offset + 1 for partition, messages in batch.items()}
        ours = self._consumer.assignment()
        self._next = {partition: at for partition, at in self._next.items() if partition in ours}
        unread = ((self._consumer.highwater(each) or 0) - at for each, at in self._next.items())
        return sum(map(len, batch.values())) + sum(max(count, 0) for count in unread)

    def _poll(self) -> dict[Any, list[Any]]:
        try:
            batch: dict[Any, list[Any]] = self._consumer.poll(_POLL_MS)
        except (kafka_errors.NoOffsetForPartitionError, kafka_errors.OffsetOutOfRangeError):
            self._restart(self._consumer.assignment())
            return {}
        return batch

    def _restart(self, partitions: Iterable[Any]) -> None:
        """Go to each partition's first unread post, and report those that have expired."""
        timeout = self._broker.timeout_ms
        firsts = self._consumer.beginning_offsets(list(partitions), timeout)
        ends = self._consumer.end_offsets(list(firsts), timeout)
        moved = {}
        for partition, first in firsts.items():
            committed = self._consumer.committed(partition, timeout_ms=timeout)
            if committed is not None and first <= committed <= ends[partition]:
                self._consumer.seek(partition, committed)
                continue
            if (lost := first - (committed or 0)) > 0:
                origin = f"{partition.topic} partition {partition.partition} before offset {first}"
                reason = f"{lost} {self._kinds[partition.topic].__name__.lower()}s expired unread"
                log.error("%s and are lost: %s", reason, origin)
                self._stage.publish([DeadLetter.of(reason, origin)])
            self._consumer.seek(partition, first)
            moved[partition] = first
        self._commit(moved)

    def _await(self, work: Future[None]) -> None:
        """Keep polling, with nothing taken, so that a slow batch does not cost the membership."""
        wait([work], timeout=min(self._interval / 3, 10))
        while not work.done():
            self._consumer.pause(*self._consumer.assignment())
            for partition, messages in self._poll().items():
                self._consumer.seek(partition, messages[0].offset)
        self._consumer.resume(*self._consumer.paused())
        work.result()

    def _commit(self, offsets: dict[Any, int]) -> None:
        ours = self._consumer.assignment()
        kept = {
            at: OffsetAndMetadata(offset, "", -1) for at, offset in offsets.items() if at in ours
        }
        try:
            if kept:
                self._consumer.commit(kept, self._broker.timeout_ms)
        except (kafka_errors.CommitFailedError, kafka_errors.RebalanceInProgressError):
            log.info("partitions moved during a batch, so it will be handled again")
        self._heard = time.monotonic()

    def _check_alive(self) -> None:
        """An empty poll looks the same with no posts, no broker and no membership."""
        now, waiting_since = time.monotonic(), self._membership.waiting_since
        if waiting_since and now - waiting_since > 6 * _SESSION_MS / 1000:
            raise kafka_errors.KafkaTimeoutError("the group has not let this worker in")
        if now - self._heard > self._broker.settings.kafka_timeout:
            if partitions := list(self._consumer.assignment()):
                self._consumer.end_offsets(partitions[:1], self._broker.timeout_ms)
            self._heard = now

    def close(self) -> None:
        self._scoring.shutdown()
        self._consumer.close(autocommit=False, timeout_ms=2000)
