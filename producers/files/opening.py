"""From a path to lines of text."""

import io
import json
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from elek.core.errors import InputError, SettingsError

STANDARD_INPUT = Path("-")
LONGEST_LINE = 10_000_000

_UNDECODED = re.compile("[\udc80-\udcff]")
_ADVICE = "name its encoding, as in --encoding cp1251 or --encoding gbk"


def undecodable(content: str) -> str | None:
    """The reason, if the content held bytes that are no text in the file's encoding."""
    if content.isascii() or not _UNDECODED.search(content):
        return None
    return f"it has bytes that are not text in the file's encoding; {_ADVICE}"


@contextmanager
def open_lines(path: Path, encoding: str | None) -> Iterator[Iterator[str]]:
    """Lines with their endings. The encoding is UTF-8, or what a byte order mark says."""
    source = sys.stdin.fileno() if path == STANDARD_INPUT else path
    with open(source, "rb", buffering=1 << 16, closefd=source is path) as binary:
        assert isinstance(binary, io.BufferedReader)
        start = binary.peek()
        encoding = encoding or json.detect_encoding(start)
        try:
            text = io.TextIOWrapper(binary, encoding, errors="surrogateescape", newline="")
        except LookupError:
            raise SettingsError(f"there is no encoding {encoding!r}") from None
        # One damaged row is that row's error. Damage in most rows is the wrong encoding.
        sample = start.decode(encoding, errors="replace").splitlines()
        damaged = ["\ufffd" in line for line in sample if not line.isascii()]
        if sum(damaged) > max(len(damaged) / 2, 1):
            raise InputError(f"the file is not {encoding.upper()} text; {_ADVICE}")
        yield _lines(text)


def _lines(text: io.TextIOBase) -> Iterator[str]:
    number = 0
    while line := text.readline(LONGEST_LINE):
        number += 1
        if len(line) == LONGEST_LINE:
            raise InputError(f"line {number} is longer than {LONGEST_LINE:,} characters")
        yield line.removeprefix("\ufeff")
