"""Alerts as lines of JSON, in a file or on standard output."""

import os
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from elek.core.errors import DeliveryError
from elek.core.store.outbox import Delivery
from elek.workers.delivery.courier import Parcel

STANDARD_OUTPUT = Path("-")


@dataclass(frozen=True)
class FileOutlet:
    path: Path

    def pack(self, due: Sequence[Delivery]) -> Iterator[Parcel]:
        lines = "".join(f"{each.alert.model_dump_json()}\n" for each in due)
        yield Parcel(due, partial(self._write, lines.encode()))

    def _write(self, lines: bytes) -> None:
        try:
            if self.path == STANDARD_OUTPUT:
                sys.stdout.buffer.write(lines)
                sys.stdout.flush()
            elif (path := self.path.expanduser()).is_fifo() or path.is_char_device():
                path.write_bytes(lines)
            else:
                self._append(path, lines)
        except OSError as error:
            raise DeliveryError(f"cannot write to {self.path}: {error.strerror}") from None

    def _append(self, path: Path, lines: bytes) -> None:
        """Opened anew each time, so that the file can be rotated."""
        with open(path, "a+b", opener=partial(os.open, mode=0o600)) as file:
            # A full disk may have left half a line, which must not spoil the next.
            if size := file.tell():
                file.seek(size - 1)
                lines = b"\n" * (file.read(1) != b"\n") + lines
            file.write(lines)
            file.flush()
            os.fsync(file.fileno())
