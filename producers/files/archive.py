"""An archive: a file of rows, read as posts."""

import logging
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from elek.core.errors import InputError
from elek.core.records import Post
from elek.producers.files.exports import recognise
from elek.producers.files.formats import read_rows
from elek.producers.files.opening import DAMAGED, STANDARD_INPUT, open_file
from elek.producers.files.rows import Row, TextColumn, canonical
from elek.producers.live.reactions import ODD_FORM

_POST_FIELDS = ("id", "source", "channel", "author", "url", "created_at", "partial")
_ROWS_BETWEEN_LOOKS = 256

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


@dataclass
class Archive:
    path: Path
    text_column: str | None = None
    encoding: str | None = None
    replay: bool = False
    name: str = ""
    """The channel of rows that name none. By default, the file's name."""
    notify: bool = False

    done: float = field(default=0, init=False)
    """The share of the file that has been read."""
    textless: int = field(default=0, init=False)
    """An export's messages that have no text, such as stickers. They yield no entry."""

    def __post_init__(self) -> None:
        self.name = self.name or ("stdin" if self.path == STANDARD_INPUT else self.path.name)
        self._warned = self._measures_itself = False

    def fingerprint(self) -> str | None:
        """Changes whenever the rows might. A pipe has none."""
        if self.path == STANDARD_INPUT or not self.path.is_file():
            return None
        status = self.path.stat()
        reading = self.name, self.text_column, self.encoding
        return f"{self.path.resolve()} {status.st_size} {status.st_mtime_ns} {reading}"

    def entries(self) -> Iterator[Entry]:
        """One for every row that is not empty, in order. Raises `InputError` for a whole file."""
        self.textless = 0
        try:
            with open_file(self.path) as file:
                size = os.fstat(file.fileno()).st_size if file.seekable() else 0
                rows = read_rows(
                    file, self.path, TextColumn(self.text_column), self.encoding, self._tell
                )
                for number, row in enumerate(rows, 1):
                    if size and not self._measures_itself and number % _ROWS_BETWEEN_LOOKS == 0:
                        self.done = file.tell() / size
                    yield from self._entries(number, row)
            self.done = 1
        except DAMAGED as error:
            raise InputError(f"{self.name}: the file is cut short or damaged: {error}") from None
        except OSError as error:
            raise InputError(f"cannot read {self.path}: {error.strerror or error}") from None
        except (InputError, UnicodeError) as error:
            raise InputError(f"{self.name}: {error}") from None

    def _tell(self, done: float) -> None:
        self.done, self._measures_itself = done, True

    def _entries(self, number: int, row: Row) -> list[Entry]:
        origin = f"{self.name} {row.place}"
        given = {
            "id": str(number),
            "channel": self.name,
            "replay": self.replay,
            "notify": self.notify,
        }
        columns, cells = tuple(row.cells), row.cells
        try:
            if row.error:
                raise InputError(row.error)
            if not self.text_column and (convert := recognise(columns, tuple(row.around))):
                found = list(convert(cells, row.around))
                said = [fields for fields in found if fields["text"].strip()]
                self.textless += len(found) - len(said)
                posts = [self._post(given, fields, origin) for fields in said]
            else:
                fields = {
                    name: cells[column] for name, column in _columns(columns, self.text_column)
                }
                posts = [self._post(given, fields, origin)]
        except ODD_FORM as error:
            reason = str(error) if isinstance(error, InputError) else "it has an unexpected form"
            own_id = next((cells[name] for name in columns if canonical(name) == "id"), None)
            return [
                Entry(self._post(given, {"id": own_id, "text": ""}, origin), origin, cells, reason)
            ]
        return [Entry(post, origin, cells) for post in posts]

    def _post(self, given: dict[str, Any], fields: dict[str, Any], origin: str) -> Post:
        """A field that cannot be read is left out: it must not cost the post its verdict."""
        if not isinstance(text := fields["text"], str):
            raise InputError(
                f"expected text, not {'null' if text is None else type(text).__name__}"
            )
        filled = {
            name: value for name, value in fields.items() if value is not None and value != ""
        }
        try:
            return _parse(given | filled | {"text": text})
        except InputError as error:
            if not self._warned:
                log.warning("%s: %s; such values are left out", origin, error)
            self._warned = True
        usable = {name: value for name, value in filled.items() if _fits(name, value)}
        return _parse(given | usable | {"text": text})


@lru_cache(maxsize=256)
def _columns(columns: tuple[str, ...], text_column: str | None) -> list[tuple[str, str]]:
    """Each field of a post that the row has, with its column."""
    named = [(canonical(column), column) for column in columns if canonical(column) in _POST_FIELDS]
    return [*named, ("text", TextColumn(text_column).find(columns))]


def _parse(fields: dict[str, Any]) -> Post:
    post = Post.parse(fields)
    if post.created_at and post.created_at.year == 1970:
        raise InputError("created_at is too small for Unix time; is it a spreadsheet's day number?")
    return post


def _fits(name: str, value: object) -> bool:
    try:
        _parse({"id": "0", "text": "", name: value})
    except InputError:
        return False
    return True
