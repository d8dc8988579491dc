"""What every format is read into, and the usual names of its columns."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from elek.core.errors import InputError

_TEXT = (
    *("text", "message", "comment", "comments", "comment_text", "content", "body", "post", "tweet"),
    *("live_chat_text", "selftext", "текст", "сообщение", "комментарий", "мәтін", "пікір"),
    *("文本", "内容", "评论", "评论内容", "正文", "微博正文"),
)
_TITLE_LINES = 30
_LINES_AFTER_TITLE = 5

_Line = TypeVar("_Line")


class Row(NamedTuple):
    """One row's cells by column, or the reason why it has none."""

    place: str
    """Such as "line 7"."""
    cells: dict[str, Any]
    error: str | None = None
    around: Mapping[str, Any] = {}
    """In a JSON document, the plain values of the object that holds the row's list."""


def canonical(name: str) -> str:
    """A column's name without its letter case and spacing."""
    return "_".join(name.casefold().replace("-", " ").split())


@dataclass(frozen=True)
class TextColumn:
    """Finds the text among columns: by the name that the user gave, or by the usual ones."""

    given: str | None = None

    def candidates(self, columns: Iterable[str]) -> list[str]:
        wanted = (canonical(self.given),) if self.given else _TEXT
        found = [column for column in columns if canonical(column) in wanted]
        return (
            [column for column in found if column == self.given]
            or [column for column in found if canonical(column) == "text"]
            or found
        )

    def find(self, columns: Iterable[str]) -> str:
        columns = list(columns)
        found = self.candidates(columns)
        if len(found) == 1:
            return found[0]
        problem = "several columns could be the text" if found else "no column is named as a text"
        if self.given and not found:
            problem = f"there is no column {self.given!r}"
        listed = ", ".join(repr(column[:40]) for column in (found or columns)[:30])
        raise InputError(f"{problem}; choose one of {listed} with --text-column")


def find_header(
    lines: Iterator[_Line], split: Callable[[_Line], list[str]], text: TextColumn
) -> tuple[list[_Line], int]:
    """The lines of a table that were read, and which of them is the header."""
    seen, widths = [], []
    alone = None
    for at, line in enumerate(lines):
        named = [cell for cell in split(line) if cell]
        seen.append(line)
        widths.append(len(named))
        if text.candidates(named):
            if len(named) > 1 and alone is not None:
                # A post in a file of one column may well end in ", comment".
                seen += (below := list(islice(lines, _LINES_AFTER_TITLE)))
                wide = [len(cells) > 1 for cells in map(split, below) if any(cells)]
                return seen, at if 2 * sum(wide) > len(wide) else alone
            if len(named) > 1:
                return seen, at
            # "Comments" on its own may be the one column, or a title above the real header.
            alone = at if alone is None else alone
        if at >= (_TITLE_LINES if alone is None else alone + _LINES_AFTER_TITLE):
            break
    if alone is not None:
        return seen, alone
    if not any(widths):
        raise InputError("the file is empty")
    return seen, next(at for at, width in enumerate(widths) if width >= min(max(widths), 2))
