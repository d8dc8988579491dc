"""The records that pass between stages, as they stand on Kafka and in files."""

import base64
import hashlib
import json
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from json.encoder import encode_basestring_ascii
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from elek.core.errors import InputError, describe

SCHEMA = 1
MAX_TEXT = 100_000
NEUTRAL = "neutral"
OFFENSIVE = "offensive"
# In base64 this still fits into a Kafka message of the default size.
_LARGEST_KEPT = 700_000
# Made once: with any option, `json` would make its own for each call.
_lenient = json.JSONDecoder(strict=False).decode


def _as_text(value: object) -> object:
    # Half a surrogate pair, which is what cutting a text mid-emoji leaves, cannot be written as
    # UTF-8. It becomes one "?", so that offsets hold.
    return value.encode(errors="replace").decode() if isinstance(value, str) else value


def _as_name(value: object) -> object:
    if type(value) is str and value.isascii():
        return value
    return str(value) if type(value) is int else _as_text(value)


def _quoted(name: str | None) -> str:
    return "null" if name is None else encode_basestring_ascii(name)


def _in_utc(moment: datetime) -> datetime:
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _unless_placeholder(moment: datetime | None) -> datetime | None:
    """Some programs write the year 1 or 9999 for no time at all."""
    return moment if moment and 1900 <= moment.year < 9000 else None


def digest(content: str) -> str:
    """The form of every hash in a record: the first 32 hex digits of a SHA-256."""
    return hashlib.sha256(content.encode()).hexdigest()[:32]


Text = Annotated[str, BeforeValidator(_as_text)]
# Bounded, so that a verdict or an alert always fits into one Kafka message.
Name = Annotated[str, Field(max_length=1024), BeforeValidator(_as_name)]
Url = Annotated[str, Field(max_length=8192), BeforeValidator(_as_text)]
Moment = Annotated[datetime, AfterValidator(_in_utc)]
Dated = Annotated[Moment | None, AfterValidator(_unless_placeholder)]


class _Record(BaseModel):
    """Unknown fields are ignored, so that a producer may add its own."""

    model_config = ConfigDict(
        frozen=True, serialize_by_alias=True, validate_by_name=True, use_attribute_docstrings=True
    )

    schema_version: int = Field(default=SCHEMA, alias="schema", le=SCHEMA)

    @classmethod
    def parse(cls, fields: dict[str, Any]) -> Self:
        """Raises `InputError` with the reason. A null counts as a field left out."""
        if None in fields.values():
            fields = {name: value for name, value in fields.items() if value is not None}
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            raise InputError(describe(error)) from None


class _AboutPost(_Record):
    id: Name
    source: Name | None = None
    channel: Name | None = None
    author: Name | None = None
    created_at: Dated = None
    partial: bool = False
    replay: bool = False
    notify: bool = False
    """A replayed post reaches sinks only with this."""

    @property
    def key(self) -> bytes:
        """The same for every version of one post, and for its verdicts and alerts."""
        return f"[{_quoted(self.source)},{_quoted(self.channel)},{_quoted(self.id)}]".encode()


class Post(_AboutPost):
    """A text to be judged. Only `id` and `text` are required."""

    id: Annotated[str, Field(min_length=1, max_length=1024), BeforeValidator(_as_name)]
    text: Text
    url: Url | None = None


def refusal(text: str) -> str | None:
    """The reason, if the text cannot be scored. One past the limit is refused whole, never cut."""
    if len(text) > MAX_TEXT:
        return f"the text has {len(text):,} characters, and the limit is {MAX_TEXT:,}"
    return None if text.strip() else "the text is empty"


def parse_object(content: bytes | str | None) -> dict[str, Any]:
    """Read one JSON object. Raises `InputError` with a reason that quotes none of it."""
    if content is None:
        raise InputError("the record has no value")
    try:
        if isinstance(content, bytes):
            content = content.decode(json.detect_encoding(content), "surrogatepass")
        fields = _lenient(content)
    except UnicodeDecodeError:
        raise InputError("not UTF-8 text") from None
    except RecursionError:
        raise InputError("JSON nested too deeply") from None
    except ValueError as error:
        raise InputError(f"not valid JSON: {error}") from None
    if not isinstance(fields, dict):
        raise InputError("not a JSON object")
    return fields


class Span(BaseModel):
    """A stretch of the original text, in code points, with `end` excluded."""

    model_config = ConfigDict(frozen=True)

    start: int
    end: int


class Verdict(_AboutPost):
    """What elek makes of a post. With `error` set there is no score. It holds no text."""

    flagged: bool = False
    score: Annotated[float, Field(ge=0, le=1)] | None = None
    label: str | None = None
    categories: dict[str, float] = Field(default_factory=dict)
    language: str | None = None
    language_supported: bool | None = None
    spans: list[Span] = Field(default_factory=list)
    model: str | None = None
    scored_by: str | None = None
    rule: str | None = None
    error: str | None = None
    event_id: str | None = None
    """From source, channel, id and text: a repeat has the same one, and an edit a new one."""
    text_hash: str | None = None
    fingerprint: str | None = None
    """Of the normalised text. Null for a harmless one so short that many write it by chance."""

    @classmethod
    def of(cls, post: Post, **findings: Any) -> "Verdict":
        findings["text_hash"] = digest(post.text)
        findings["event_id"] = digest(post.key.decode() + findings["text_hash"])
        return cls.model_validate(vars(post) | findings)

    @property
    def decided(self) -> bool:
        """Whether people's labels, and not the model or a list, set `flagged`."""
        return (self.rule or "").startswith("label:")

    @property
    def standing_out(self) -> set[str]:
        """Its label, and each category that is likelier than not, given that it is abusive."""
        half = (self.score or 0) / 2
        return {self.label or NEUTRAL, *(name for name, p in self.categories.items() if p >= half)}


def numbered(texts: Iterable[object], **about: Any) -> Iterator[Post | Verdict]:
    """Posts whose ids count from 1. What is no text becomes a verdict with an error."""
    for number, text in enumerate(texts, 1):
        if isinstance(text, str):
            yield Post(id=str(number), text=text, **about)
        else:
            yield Verdict(
                id=str(number), error=f"expected text, not {type(text).__name__}", **about
            )


class Trend(BaseModel):
    """What several posts of one channel show together, as counted when it was first seen."""

    model_config = ConfigDict(frozen=True)

    type: Literal["raid", "repeat_offender", "pasted_text"]
    start: Moment
    end: Moment
    count: int
    """Flagged posts; for a pasted text, its authors."""
    posts: int | None = None
    """For a raid, all the posts of that time."""
    normal: float | None = None
    """For a raid, the share of the channel's posts that is usually flagged."""
    post_ids: list[str] = Field(default_factory=list)
    """Some of the posts."""


class Alert(Verdict):
    """A verdict that a person should see, with the text. A trend's text is a summary."""

    kind: Literal["flag", "trend", "sample"] = "flag"
    text: Text
    url: str | None = None
    trend: Trend | None = None
    sampled: Literal["random", "unsure"] | None = None
    """Why a sample was taken."""


def _plain_label(name: str) -> str:
    return name.strip().lower()


class Label(_Record):
    """One person's word on a text: that of the alert `event_id`, or else `text` itself."""

    label: Annotated[Name, AfterValidator(_plain_label), Field(min_length=1)] | None = None
    """`neutral`, `offensive` or a category."""
    retract: bool = False
    """Takes back what this reviewer said of the text."""
    reviewer: Annotated[Name, Field(min_length=1)] = "anonymous"
    event_id: Name | None = None
    text: Text | None = None
    source: Name | None = None
    channel: Name | None = None
    id: Name | None = None
    author: Name | None = None
    created_at: Dated = None
    """When the person decided. By default, when it is stored."""
    via: Name = "topic"
    remove: bool = False
    """Also take the post off its platform, if an action is configured for its channel."""

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.retract == (self.label is not None):
            raise ValueError("give either a label or retract")
        if self.text is None and self.event_id is None:
            raise ValueError("give the text, or the event_id of its alert")
        if self.text is not None and (reason := refusal(self.text)):
            raise ValueError(reason)
        return self

    @property
    def key(self) -> bytes:
        return (self.event_id or digest(self.text or "")).encode()


class DeadLetter(_Record):
    """A record that could not be handled. `origin` says where it stood: a line or an offset."""

    reason: str
    origin: str
    record: str | None = None
    """The record's own bytes in base64, where they fit into a message. The store drops them."""

    @classmethod
    def of(cls, reason: str, origin: str, content: bytes | None = None) -> "DeadLetter":
        fits = content is not None and len(content) <= _LARGEST_KEPT
        record = base64.b64encode(content).decode() if content and fits else None
        return cls(reason=reason, origin=origin, record=record)

    def mended(self) -> Post | Label | None:
        """What it holds, if that can be read now and is worth another try."""
        topic = self.origin.partition(" ")[0].rpartition(".")[2].removesuffix("s")
        kinds: dict[str, type[Post | Label]] = {"post": Post, "label": Label}
        try:
            found = kinds[topic].parse(parse_object(base64.b64decode(self.record or "")))
        except (KeyError, ValueError, InputError):
            return None
        return None if isinstance(found, Post) and refusal(found.text) else found

    @property
    def key(self) -> bytes:
        return self.origin.encode()


Record = Post | Verdict | Alert | Label | DeadLetter
