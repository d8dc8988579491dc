"""From a path to bytes, and from bytes to lines."""

import gzip
import io
import json
import re
import sys
import zlib
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any, TextIO

from elek.core.errors import InputError, SettingsError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

STANDARD_INPUT = Path("-")
LONGEST_LINE = 10_000_000
DAMAGED = (EOFError, zlib.error, gzip.BadGzipFile, zstd.ZstdError)

_BUFFER = 1 << 16
_UNDECODED = re.compile("[\udc80-\udcff]")
_ADVICE = "name its encoding, as in --encoding cp1251 or --encoding gbk"


def open_file(path: Path) -> io.BufferedReader:
    piped = path == STANDARD_INPUT
    return io.BufferedReader(
        io.FileIO(sys.stdin.fileno() if piped else path, closefd=not piped), _BUFFER
    )


def unpacked(file: io.BufferedReader) -> io.BufferedReader:
    """The file itself, or what it holds if it is gzip or zstd."""
    start = file.peek()
    if start.startswith(b"\x1f\x8b"):
        return io.BufferedReader(gzip.GzipFile(fileobj=file), _BUFFER)
    if start.startswith(b"\x28\xb5\x2f\xfd") or start[1:4] == b"\x2a\x4d\x18":
        # Pushshift's dumps are packed with the largest window that the format allows.
        window: Any = {zstd.DecompressionParameter.window_log_max: 31}
        return io.BufferedReader(zstd.ZstdFile(file, options=window), _BUFFER)
    return file


def decoded(binary: io.BufferedReader, encoding: str | None) -> TextIO:
    """In UTF-8, or what a byte order mark says. Bad bytes are left for `undecodable` to find."""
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
    return text


def undecodable(content: str) -> str | None:
    """The reason, if the content held bytes that are no text in the file's encoding."""
    if content.isascii() or not _UNDECODED.search(content):
        return None
    return f"it has bytes that are not text in the file's encoding; {_ADVICE}"


def lines(start: list[str], text: TextIO) -> Iterator[str]:
    """The lines already read, then the rest, with their endings."""
    rest = iter(lambda: text.readline(LONGEST_LINE), "")
    for number, line in enumerate(chain(start, rest), 1):
        if len(line) == LONGEST_LINE:
            raise InputError(f"line {number} is longer than {LONGEST_LINE:,} characters")
        # Files that were appended to have a byte order mark at each join.
        yield line.removeprefix("\ufeff")
