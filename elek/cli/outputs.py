"""Where `elek score` puts its verdicts."""

import csv
import json
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TextIO

from elek.cli import display
from elek.core.errors import SettingsError
from elek.core.records import Verdict

Write = Callable[[Sequence[Verdict], Sequence[str]], None]
"""Takes a batch of verdicts and their texts."""

_SEPARATORS = {".csv": ",", ".tsv": "\t"}
_JSON_LINES = (".jsonl", ".ndjson")
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")


def check(path: Path, inputs: Sequence[Path], *, overwrite: bool) -> None:
    """Refuse, before any work is done, an output that cannot or must not be written."""
    if path.suffix.lower() not in (known := (*_JSON_LINES, *_SEPARATORS)):
        raise SettingsError(f"the output's name must end in one of {', '.join(known)}")
    if not path.parent.is_dir():
        raise SettingsError(f"there is no folder {path.parent}")
    if path.exists():
        if any(source.exists() and path.samefile(source) for source in inputs):
            raise SettingsError(f"{path} is an input, and is never overwritten")
        if not overwrite:
            raise SettingsError(f"{path} exists; add --overwrite to replace it")


@contextmanager
def opened(path: Path | None, categories: Sequence[str]) -> Iterator[Write]:
    """A file gets its name only once it is whole."""
    if path is None:
        yield _table() if sys.stdout.isatty() else _json_lines(sys.stdout.buffer)
        return
    partial = path.with_name(f"{path.name}.partial")
    try:
        if separator := _SEPARATORS.get(path.suffix.lower()):
            with partial.open("w", encoding="utf-8", newline="") as text:
                yield _delimited(text, separator, categories)
        else:
            with partial.open("wb") as binary:
                yield _json_lines(binary)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _table() -> Write:
    header = True

    def write(verdicts: Sequence[Verdict], texts: Sequence[str]) -> None:
        nonlocal header
        table, header = display.verdict_table(header=header), False
        for verdict, text in zip(verdicts, texts, strict=True):
            display.add_verdict(table, verdict, text)
        display.out.print(table)

    return write


def _json_lines(file: BinaryIO) -> Write:
    def write(verdicts: Sequence[Verdict], _: Sequence[str]) -> None:
        file.writelines(verdict.model_dump_json().encode() + b"\n" for verdict in verdicts)
        file.flush()

    return write


def _delimited(file: TextIO, separator: str, categories: Sequence[str]) -> Write:
    first = ["id", "flagged", "score", "label"]
    rest = [name for name in Verdict(id="").model_dump() if name not in (*first, "categories")]
    writer = csv.writer(file, delimiter=separator)
    writer.writerow([*first, *(f"categories.{name}" for name in categories), *rest])

    def write(verdicts: Sequence[Verdict], _: Sequence[str]) -> None:
        for verdict in verdicts:
            fields = verdict.model_dump(mode="json")
            found = [verdict.categories.get(name) for name in categories]
            writer.writerow(map(_cell, [*map(fields.get, first), *found, *map(fields.get, rest)]))

    return write


def _cell(value: object) -> object:
    if isinstance(value, list | bool):
        return json.dumps(value)
    # A spreadsheet would run it.
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value
