"""The stage between Kafka's topics and the store."""

from collections.abc import Sequence
from dataclasses import dataclass

from elek.core import metrics
from elek.core.authors import Authors
from elek.core.errors import InputError
from elek.core.records import DeadLetter, Label, Record
from elek.core.seams import Sink
from elek.models.labels import Labels


@dataclass(frozen=True)
class Recorder:
    """Dead letters also go to their topic, where they keep the bytes that the store drops."""

    store: Sink
    authors: Authors
    labels: Labels
    topics: Sink

    def publish(self, records: Sequence[Record]) -> None:
        checked = [self._checked(self.authors.hide(record)) for record in records]
        self.store.publish(checked)
        if letters := [record for record in checked if isinstance(record, DeadLetter)]:
            self.topics.publish(letters)
            metrics.DEAD_LETTERS.inc(len(letters))

    def _checked(self, record: Record) -> Record:
        if not isinstance(record, Label):
            return record
        try:
            return self.labels.check(record)
        except InputError as error:
            origin = f"label {record.key.decode()}"
            return DeadLetter.of(str(error), origin, record.model_dump_json().encode())
