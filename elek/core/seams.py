"""The places where one part of elek meets another."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, Protocol

from elek.core.records import DeadLetter, Post, Record


class Page(NamedTuple):
    """Some of a source's posts, and the cursor that resumes after them."""

    items: Sequence[Post | DeadLetter]
    cursor: str


class Source(Protocol):
    """Where posts come from."""

    @property
    def name(self) -> str:
        """What its cursor is saved under."""

    def pages(self, cursor: str | None) -> Iterator[Page]:
        """The pages after `cursor`. The next is asked for only once the last is safe downstream."""


class Sink(Protocol):
    """Where records go: Kafka, the store, or the next stage."""

    def publish(self, records: Sequence[Record]) -> None:
        """Return only when every record is safe; otherwise raise. Repeats must be harmless."""


class Cursors(Protocol):
    """How far each source has been read."""

    def cursor(self, source: str) -> str | None: ...

    def save_cursor(self, source: str, cursor: str) -> None: ...


class Cache(Protocol):
    """Bytes by key. It may forget anything at any time, and it never raises."""

    def get(self, keys: Sequence[str]) -> Sequence[bytes | None]: ...

    def put(self, entries: Mapping[str, bytes]) -> None: ...
