"""CSV as people save it: any usual separator, a title above the header, empty rows."""

import csv
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain

from elek.core.errors import InputError
from elek.producers.files.opening import LONGEST_LINE, undecodable
from elek.producers.files.rows import Row, TextColumn

_SEPARATORS = ",;\t|"
# No text has this in it, so a file of one column keeps its unquoted commas.
_NO_SEPARATOR = "\x1f"
_TITLE_LINES = 30
_LINES_AFTER_TITLE = 5


def read_delimited(lines: Iterator[str], text: TextColumn) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
    seen, at = _find_header(lines, text)
    separator, columns = _split(seen[at], text)
    text.find(columns)
    if separator == _NO_SEPARATOR:
        columns = columns[:1]
    for line, cells, content in _records(chain(seen[at + 1 :], lines), separator, at + 2):
        if not "".join(cells).strip():
            continue
        if error := undecodable(content):
            yield Row(line, {}, error)
        elif "".join(cells[len(columns) :]).strip():
            yield Row(
                line, {}, f"{len(cells)} cells under {len(columns)} columns; check its quotes"
            )
        else:
            yield Row(line, dict(zip(columns, cells, strict=False)))


def _split(line: str, text: TextColumn) -> tuple[str, list[str]]:
    """The separator that makes a header of the line, or else the most cells."""
    readings = [
        (separator, [cell.strip() for cell in next(csv.reader([line], delimiter=separator), [])])
        for separator in _NO_SEPARATOR + _SEPARATORS
    ]
    return max(readings, key=lambda reading: (bool(text.candidates(reading[1])), len(reading[1])))


def _find_header(lines: Iterator[str], text: TextColumn) -> tuple[list[str], int]:
    """The lines read so far, and which of them is the header."""
    seen: list[str] = []
    alone = None
    for at, line in enumerate(lines):
        seen.append(line)
        named = [cell for cell in _split(line, text)[1] if cell]
        if text.candidates(named):
            if len(named) > 1:
                return seen, at
            # "Comments" on its own may be the one column, or a title above the real header.
            alone = at if alone is None else alone
        if at >= (_TITLE_LINES if alone is None else alone + _LINES_AFTER_TITLE):
            break
    if alone is not None:
        return seen, alone
    if not "".join(seen).strip():
        raise InputError("the file is empty")
    widths = [sum(map(bool, _split(line, text)[1])) for line in seen]
    return seen, next(at for at, width in enumerate(widths) if width >= min(max(widths), 2))


def _records(
    lines: Iterable[str], separator: str, line: int
) -> Iterator[tuple[int, list[str], str]]:
    """Each record's first line number, cells and raw content.

    A stray quote would swallow the rows after it. So a record that does not parse strictly is
    taken as its first line alone, and reading goes on from the next.
    """
    source = iter(lines)
    again: deque[str] = deque()
    taken: list[str] = []

    def feed() -> Iterator[str]:
        while (content := again.popleft() if again else next(source, None)) is not None:
            taken.append(content)
            yield content

    while True:
        try:
            for cells in csv.reader(feed(), delimiter=separator, strict=True):
                yield line, cells, "".join(taken)
                line += len(taken)
                taken.clear()
        except csv.Error:
            first, *rest = taken
            yield line, next(csv.reader([first.rstrip("\r\n")], delimiter=separator)), first
            line += 1
            again.extendleft(reversed(rest))
            taken.clear()
        else:
            return
