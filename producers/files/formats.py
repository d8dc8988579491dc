"""Telling a file's format by its content, and where that cannot tell, by its name."""

import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

from elek.core.errors import InputError
from elek.producers.files import opening
from elek.producers.files.delimited import is_header, read_delimited
from elek.producers.files.documents import Document, is_document, read_json_lines
from elek.producers.files.rows import Row, TextColumn
from elek.producers.files.tables import Tell, read_parquet, read_workbook

_JSON_LINES = (".jsonl", ".ndjson")
_SUFFIXES = (".csv", ".tsv", ".json", *_JSON_LINES, ".txt", ".parquet", ".xlsx")
_PACKED = (".gz", ".zst")
_JSON_START = re.compile(r'\s*(?:\{|\[\s*(?:["{]|$))')


def files_in(folder: Path) -> list[Path]:
    """The files that can be read in a folder and those below it, in order, but no hidden ones."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in (*_SUFFIXES, *_PACKED)
        and path.is_file()
        and not any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)
    )


def read_rows(
    file: io.BufferedReader, path: Path, text: TextColumn, encoding: str | None, tell: Tell
) -> Iterator[Row]:
    binary = opening.unpacked(file)
    for mark, read in ((b"PAR1", read_parquet), (b"PK\x03\x04", read_workbook)):
        if binary.peek().startswith(mark):
            if binary is not file or not file.seekable():
                raise InputError(
                    "Parquet and Excel are read from a plain file, not a pipe or archive"
                )
            yield from read(file, text, tell)
            return
    with opening.decoded(binary, encoding) as content:
        yield from _read_text(content, path, text)


def _read_text(content: TextIO, path: Path, text: TextColumn) -> Iterator[Row]:
    start = [content.readline(opening.LONGEST_LINE)]
    while start[-1].isspace():
        start.append(content.readline(opening.LONGEST_LINE))
    if not start[-1]:
        raise InputError("the file is empty")
    lines = opening.lines(start, content)
    suffix = (path.with_suffix("") if path.suffix.lower() in _PACKED else path).suffix.lower()
    if suffix in (".json", *_JSON_LINES) or _JSON_START.match(start[-1]):
        if is_document(start[-1], text, suffix):
            return Document(text).read(start[-1], content)
        return read_json_lines(lines)
    # Excel saves "Unicode text" as a .txt file with tabs.
    if suffix == ".txt" and not text.given and not text.candidates(start[-1].split("\t")):
        return _read_plain(lines)
    # A pipe has no name to go by: with no header on its first line, each line is a text.
    if path == opening.STANDARD_INPUT and not text.given and not is_header(start[-1], text):
        return _read_plain(lines)
    return read_delimited(lines, text)


def _read_plain(lines: Iterator[str]) -> Iterator[Row]:
    for number, line in enumerate(lines, 1):
        if not line.isspace():
            yield Row(f"line {number}", {"text": line.rstrip("\r\n")}, opening.undecodable(line))
