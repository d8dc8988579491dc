"""An archive: a file of rows, read as posts."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from elek.core.errors import InputError
from elek.core.records import Post, parse_object
from elek.producers.files.delimited import read_delimited
from elek.producers.files.opening import STANDARD_INPUT, open_lines, undecodable
from elek.producers.files.rows import Row, TextColumn, canonical

_POST_FIELDS = ("id", "source", "channel", "author", "url", "created_at", "partial")

log = logging.getLogger(__name__)


class Entry(NamedTuple):
    """A row as a post. With `error` set, the post has no text and only says which row it was."""

    post: Post
    origin: str
    cells: dict[str, Any]
    error: str | None = None

    @property
    def text(self) -> str:
        return self.post.text

    def cell(self, name: str) -> Any:
        """The value under a column, whatever the letter case of its name."""
        return next((v for k, v in self.cells.items() if canonical(k) == canonical(name)), None)


@dataclass(frozen=True)
class Archive:
    path: Path
    text_column: str | None = None
    encoding: str | None = None
    replay: bool = False

    @property
    def name(self) -> str:
        return "stdin" if self.path == STANDARD_INPUT else self.path.name

    def entries(self) -> Iterator[Entry]:
        """One for every row that is not empty, in order. Raises `InputError` for a whole file."""
        try:
            with open_lines(self.path, self.encoding) as lines:
                yield from self._entries(self._rows(lines))
        except OSError as error:
            raise InputError(f"cannot read {self.path}: {error.strerror or error}") from None
        except (InputError, UnicodeError) as error:
            raise InputError(f"{self.name}: {error}") from None

    def _rows(self, lines: Iterator[str]) -> Iterator[Row]:
        start = []
        for line in lines:
            start.append(line)
            if line.strip():
                break
        is_json = "".join(start).lstrip().startswith("{")
        if is_json or self.path.suffix.lower() in (".jsonl", ".ndjson"):
            return _read_json_lines(chain(start, lines))
        return read_delimited(chain(start, lines), TextColumn(self.text_column))

    def _entries(self, rows: Iterator[Row]) -> Iterator[Entry]:
        warned = False
        for number, row in enumerate(rows, 1):
            origin = f"{self.name} line {row.line}"
            fields = {"id": str(number), "channel": self.name, "replay": self.replay}
            try:
                if row.error:
                    raise InputError(row.error)
                for field, column in _post_columns(tuple(row.cells)):
                    if row.cells[column] not in ("", None):
                        fields[field] = row.cells[column]
                text = row.cells[_text_column(tuple(row.cells), self.text_column)]
                post, dropped = _post(fields, text)
            except InputError as error:
                blank = _post(fields, "")[0]
                yield Entry(blank, origin, row.cells, str(error))
                continue
            if dropped and not warned:
                log.warning("%s: %s; such values are left out", origin, dropped)
                warned = True
            yield Entry(post, origin, row.cells)


def _read_json_lines(lines: Iterator[str]) -> Iterator[Row]:
    for number, line in enumerate(lines, 1):
        if line.strip():
            try:
                error = undecodable(line)
                yield Row(number, {} if error else parse_object(line), error)
            except InputError as refusal:
                yield Row(number, {}, str(refusal))


@lru_cache(maxsize=256)
def _text_column(columns: tuple[str, ...], given: str | None) -> str:
    return TextColumn(given).find(columns)


@lru_cache(maxsize=256)
def _post_columns(columns: tuple[str, ...]) -> list[tuple[str, str]]:
    return [(canonical(column), column) for column in columns if canonical(column) in _POST_FIELDS]


def _post(fields: dict[str, Any], text: object) -> tuple[Post, str | None]:
    """The post, and why any of its other fields was left out: they must not cost it a verdict."""
    if not isinstance(text, str):
        raise InputError(f"expected text, not {'null' if text is None else type(text).__name__}")
    try:
        return Post.parse(fields | {"text": text}), None
    except InputError as error:
        usable = {name: value for name, value in fields.items() if _fits(name, value)}
        return Post.parse({"id": str(fields["id"])[:1024]} | usable | {"text": text}), str(error)


def _fits(field: str, value: object) -> bool:
    try:
        Post.parse({"id": "0", "text": "", field: value})
    except InputError:
        return False
    return True
