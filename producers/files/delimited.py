"""CSV as people save it: any usual separator, a title above the header, empty rows."""

import csv
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, repeat

from elek.producers.files.opening import LONGEST_LINE, undecodable
from elek.producers.files.rows import Row, TextColumn, find_header

_SEPARATORS = ",;\t|"
# No text has this in it, so a file of one column keeps its unquoted commas.
_NO_SEPARATOR = "\x1f"


def read_delimited(lines: Iterator[str], text: TextColumn) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
    seen, at = find_header(lines, lambda line: _split(line, text)[1], text)
    separator, columns = _split(seen[at], text)
    text.find(columns)
    if separator == _NO_SEPARATOR:
        columns = columns[:1]
    # A header with a space after each separator says that the rows have one too.
    parse = partial(csv.reader, delimiter=separator, skipinitialspace=f"{separator} " in seen[at])
    for line, cells, content in _records(chain(seen[at + 1 :], lines), parse, at + 2):
        if not "".join(cells).strip():
            continue
        if error := undecodable(content):
            yield Row(f"line {line}", {}, error)
        elif "".join(cells[len(columns) :]).strip():
            yield Row(
                f"line {line}",
                {},
                f"{len(cells)} cells under {len(columns)} columns; check its quotes",
            )
        else:
            yield Row(f"line {line}", dict(zip(columns, chain(cells, repeat("")), strict=False)))


def is_header(line: str, text: TextColumn) -> bool:
    return bool(text.candidates(_split(line, text)[1]))


def _split(line: str, text: TextColumn) -> tuple[str, list[str]]:
    """The separator that makes a header of the line, or else the most cells."""
    readings = [
        (
            separator,
            [
                cell.strip()
                for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            ],
        )
        for separator in _NO_SEPARATOR + _SEPARATORS
    ]
    return max(readings, key=lambda reading: (bool(text.candidates(reading[1])), len(reading[1])))


def _records(
    lines: Iterable[str], parse: Callable[..., Iterator[list[str]]], line: int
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
            for cells in parse(feed(), strict=True):
                yield line, cells, "".join(taken)
                line += len(taken)
                taken.clear()
        except csv.Error:
            first, *rest = taken
            yield line, next(parse([first.rstrip("\r\n")])), first
            line += 1
            again.extendleft(reversed(rest))
            taken.clear()
        else:
            return
