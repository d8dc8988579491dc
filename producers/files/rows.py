"""What every format is read into, and the usual names of its columns."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from elek.core.errors import InputError

_TEXT = (
    *("text", "message", "comment", "comments", "comment_text", "content", "body", "post", "tweet"),
    *("текст", "сообщение", "комментарий", "мәтін", "пікір", "文本", "内容", "评论", "正文"),
)


class Row(NamedTuple):
    """One row's cells by column, or the reason why it has none."""

    line: int
    cells: dict[str, Any]
    error: str | None = None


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
