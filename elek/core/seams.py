"""The places where one part of elek meets another."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple, Protocol

from elek.core.records import Alert, DeadLetter, Label, Post, Record


class Page(NamedTuple):
    """Some of a source's posts, and the cursor that resumes after them."""

    items: Sequence[Post | Label | DeadLetter]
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


class Button(NamedTuple):
    """A press comes back as a `Label` on the alert `event_id`."""

    caption: str
    choice: Literal["abusive", "fine", "delete"]
    event_id: str


class Chat(Protocol):
    """Where moderators read alerts."""

    def send(self, text: str, quote: str, buttons: Sequence[Button]) -> None:
        """`quote` is a stranger's words, and nothing in it may act. Raises `DeliveryError`."""


class Remover(Protocol):
    """What a platform lets its moderators do to a post."""

    @property
    def verb(self) -> str:
        """For the audit record: "hold" or "delete"."""

    def remove(self, alert: Alert) -> None:
        """Doing it twice is harmless. Raises `DeliveryError`."""
