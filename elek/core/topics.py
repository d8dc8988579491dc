"""Looking into the topics from outside any role: how far behind a group is, and dead letters."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from kafka import KafkaAdminClient, KafkaConsumer, OffsetAndMetadata, TopicPartition

from elek.core.kafka import Broker, Group


class Lag(NamedTuple):
    counts: dict[tuple[str, int], int]
    members: int

    @property
    def records(self) -> int:
        return sum(self.counts.values())


class Unread:
    """What a group has not committed, up to the topics' ends as they are now."""

    def __init__(self, broker: Broker, consumer: Any, group: Group) -> None:
        self._consumer, self._timeout = consumer, broker.timeout_ms
        partitions = [
            TopicPartition(topic, number)
            for topic in map(broker.topic, group.kinds)
            for number in consumer.partitions_for_topic(topic) or ()
        ]
        self.firsts = consumer.beginning_offsets(partitions, self._timeout)
        self._ends = consumer.end_offsets(partitions, self._timeout)
        self._starts = {
            each: max(first, consumer.committed(each, timeout_ms=self._timeout) or 0)
            for each, first in self.firsts.items()
        }

    @property
    def counts(self) -> dict[tuple[str, int], int]:
        """By topic and partition."""
        return {each: max(end - self._starts[each], 0) for each, end in self._ends.items()}

    def messages(self, *, again: bool = False) -> Iterator[Any]:
        """With `again`, also those that the group has read."""
        consumer, starts = self._consumer, self.firsts if again else self._starts
        for partition, end in self._ends.items():
            consumer.assign([partition])
            consumer.seek(partition, starts[partition])
            while consumer.position(partition) < end:
                if not (batch := consumer.poll(1000)):
                    consumer.end_offsets(
                        [partition], self._timeout
                    )  # Raises if the broker is gone.
                yield from (each for each in batch.get(partition, ()) if each.offset < end)

    def commit(self) -> None:
        offsets = {each: OffsetAndMetadata(end, "", -1) for each, end in self._ends.items()}
        self._consumer.commit(offsets, self._timeout)


@contextmanager
def unread(broker: Broker, group: Group) -> Iterator[Unread]:
    """It does not join the group."""
    options = {"enable_auto_commit": False, "allow_auto_create_topics": False}
    with (
        broker.attempt("read from"),
        KafkaConsumer(**broker.options, **options, group_id=broker.name(group.name)) as consumer,
    ):
        yield Unread(broker, consumer, group)


def lag(broker: Broker, group: Group) -> Lag:
    with unread(broker, group) as waiting, KafkaAdminClient(**broker.options) as admin:
        [described] = admin.describe_groups([broker.name(group.name)]).values()
        return Lag(waiting.counts, len(described["members"]))
