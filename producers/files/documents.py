"""JSON: a value on each line, or one document of any size with lists of rows inside it."""

import re
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, TextIO

import ijson

from elek.core.errors import InputError
from elek.core.records import parse_object
from elek.producers.files.opening import LONGEST_LINE, undecodable
from elek.producers.files.rows import Row, TextColumn

# A list under one of these holds rows. Under any other key, it does once an object has a text.
_LISTS = ("messages", "comments", "items", "weibo")
_DEEPEST = 100
_CHUNK = 1 << 16

# Telegram Desktop writes control characters as \xNN, and once wrote a path with no quotes.
_ESCAPE = re.compile(r"\\(?:\\|x([0-9a-fA-F]{2}))")
_BARE_PATH = re.compile(r'^( *"document_id": )[^"\s].*?(,?)\r?$', re.MULTILINE)
# An integer too long for Python crashes ijson. An escape is the same digit in a string, and an
# error outside one.
_THOUSANDTH_DIGIT = re.compile(r"([0-9]{999})([0-9])")

_Events = Iterator[tuple[str, Any]]


def read_json_lines(lines: Iterator[str]) -> Iterator[Row]:
    for number, line in enumerate(lines, 1):
        if not line.isspace():
            try:
                error = undecodable(line)
                yield Row(f"line {number}", {} if error else parse_object(line), error)
            except InputError as refusal:
                yield Row(f"line {number}", {}, str(refusal))


def is_document(first_line: str, text: TextColumn, suffix: str) -> bool:
    """Whether JSON that starts with this line is a document, and not a row on each line."""
    try:
        fields = parse_object(first_line)
    except InputError:
        if suffix in (".json", ".jsonl", ".ndjson"):
            return suffix == ".json"
        # With no name to go by: a list, or a first line that ends where a value begins.
        opens = first_line.lstrip().startswith("[") or first_line.rstrip().endswith(("{", "[", ","))
        return opens or len(first_line) == LONGEST_LINE
    plain = [name for name, value in fields.items() if not isinstance(value, list | dict)]
    return len(plain) < len(fields) and not text.candidates(plain)


class _Mended:
    """The text as a stream of bytes, with the known flaws of exports put right."""

    def __init__(self, start: str, text: TextIO) -> None:
        self._start = start
        self._text = text

    def read(self, size: int) -> bytes:
        if not size:
            return b""
        chunk, self._start = self._start + self._text.read(size) + self._text.readline(size), ""
        while "\\" in chunk[-3:] and (more := self._text.read(3)):
            chunk += more
        if reason := undecodable(chunk):
            raise InputError(reason)
        chunk = _ESCAPE.sub(lambda match: f"\\u00{match[1]}" if match[1] else match[0], chunk)
        chunk = _THOUSANDTH_DIGIT.sub(r"\1\\u003\2", chunk)
        return (_BARE_PATH.sub(r"\1null\2", chunk) if '"document_id"' in chunk else chunk).encode()


@dataclass
class Document:
    """Streams the rows of a document. Only one row at a time is held in memory."""

    text: TextColumn
    _rows: int = field(default=0, init=False)

    def read(self, start: str, rest: TextIO) -> Iterator[Row]:
        events = ijson.basic_parse(_Mended(start, rest), buf_size=_CHUNK, multiple_values=True)
        try:
            for event, _ in events:
                if event == "start_array":
                    yield from self._list(events, {}, rows=True, depth=0)
                elif event == "start_map":
                    before = self._rows
                    own = yield from self._object(events, depth=0)
                    found = self.text.candidates(own)
                    # Beside a list of rows, "message" is an API's status and "comments" a count.
                    post = any(name != "message" and type(own[name]) is str for name in found)
                    if post or (found and self._rows == before):
                        yield self._row(own, {})
        except ijson.JSONError as error:
            # Its further lines quote the text.
            cause = str(error).splitlines()[0]
            raise InputError(f"not valid JSON after item {self._rows}: {cause}") from None
        if not self._rows:
            raise InputError("it holds no list of texts; name their key with --text-column")

    def _row(self, value: Any, around: dict[str, Any]) -> Row:
        self._rows += 1
        cells = value if isinstance(value, dict) else {self.text.given or "text": value}
        return Row(f"item {self._rows}", cells, around=around)

    def _object(self, events: _Events, depth: int) -> Generator[Row, None, dict[str, Any]]:
        """The rows inside an object. It returns the object's plain values."""
        _check_depth(depth)
        own: dict[str, Any] = {}
        for event, key in events:
            if event == "end_map":
                break
            event, value = next(events)
            if event == "start_map":
                yield from self._object(events, depth + 1)
            elif event == "start_array":
                yield from self._list(events, own, rows=key in _LISTS, depth=depth + 1, key=key)
            else:
                own[key] = _plain(value)
        return own

    def _list(
        self, events: _Events, around: dict[str, Any], rows: bool, depth: int, key: str = ""
    ) -> Iterator[Row]:
        for event, value in events:
            if event == "end_array":
                return
            # A full Telegram export keeps its chats in a "list", and each chat is large.
            if key == "list" and event == "start_map":
                yield from self._object(events, depth + 1)
                continue
            item = _value(event, value, events, depth + 1)
            rows = rows or (isinstance(item, dict) and bool(self.text.candidates(item)))
            if rows:
                yield self._row(item, around)


def _value(event: str, value: Any, events: _Events, depth: int) -> Any:
    if event == "start_map":
        _check_depth(depth)
        keys = iter(lambda: next(events), ("end_map", None))
        return {key: _value(*next(events), events, depth + 1) for _, key in keys}
    if event == "start_array":
        _check_depth(depth)
        items = iter(lambda: next(events), ("end_array", None))
        return [_value(*item, events, depth + 1) for item in items]
    return _plain(value)


def _plain(value: Any) -> Any:
    return float(value) if type(value) is Decimal else value


def _check_depth(depth: int) -> None:
    if depth > _DEEPEST:
        raise InputError(f"its JSON is nested more than {_DEEPEST} deep")
