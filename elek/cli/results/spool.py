"""A result on its way to a file. It survives a kill, and the same job then goes on from there.

Verdicts are appended to `OUT.partial` as JSON lines, whatever the final format: after a kill, the
whole lines are exactly the rows that are done. `OUT.partial.job` says which job wrote them.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock, Timeout

from elek.cli.results.formats import FORMATS
from elek.core.errors import SettingsError


def check(path: Path, inputs: Sequence[Path], *, overwrite: bool) -> None:
    """Refuse, before any work is done, an output that cannot or must not be written."""
    if path.suffix.lower() not in FORMATS:
        raise SettingsError(f"the output's name must end in one of {', '.join(FORMATS)}")
    if not path.parent.is_dir():
        raise SettingsError(f"there is no folder {path.parent}")
    if path.exists():
        if any(source.exists() and path.samefile(source) for source in inputs):
            raise SettingsError(f"{path} is an input, and is never overwritten")
        if not overwrite:
            raise SettingsError(f"{path} exists; add --overwrite to replace it")


@contextmanager
def spooled(path: Path, job: str | None, categories: Sequence[str]) -> Iterator[BinaryIO]:
    """The spool, with what an earlier run of `job` left. A job of None never resumes.

    The output gets its name only when the block ends without an error and the file is whole.
    """
    spool, note, lock, whole = (
        path.with_name(f"{path.name}.partial{end}") for end in ("", ".job", ".lock", ".whole")
    )
    try:
        with FileLock(lock, blocking=False):
            if job is None or not note.exists() or note.read_bytes() != os.fsencode(job):
                spool.unlink(missing_ok=True)
                note.write_bytes(os.fsencode(job or ""))
            with spool.open("a+b") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            if convert := FORMATS[path.suffix.lower()]:
                convert(spool, whole, categories)
            (whole if convert else spool).replace(path)
            for leftover in (spool, note):
                leftover.unlink(missing_ok=True)
    except Timeout:
        raise SettingsError(f"another elek is writing {path}") from None
    lock.unlink(missing_ok=True)


def finished_lines(file: BinaryIO) -> Iterator[bytes]:
    """The spool's whole lines. Once they are read, whatever follows them is cut off."""
    file.seek(0)
    end = 0
    for line in file:
        # A power cut can leave a run of zeros inside a file.
        if not line.endswith(b"}\n") or b"\0" in line:
            break
        end += len(line)
        yield line
    file.truncate(end)
    file.seek(end)
