"""An archive as a source of posts, at full speed or at a set rate."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from elek.core.batches import BATCH_ITEMS, batched, batched_as_ready
from elek.core.records import MAX_TEXT, DeadLetter, Post, refusal
from elek.core.seams import Page
from elek.producers.files.archive import Archive, Entry

_PAGES_A_SECOND = 20


def batches(archive: Archive, skip: int = 0, most: int = BATCH_ITEMS) -> Iterator[list[Entry]]:
    """The archive's entries. From a pipe, each batch is what has come so far."""
    entries = islice(archive.entries(), skip, None)
    return (batched if archive.fingerprint() else batched_as_ready)(entries, most)


@dataclass(frozen=True)
class ArchiveSource:
    """Its cursor counts rows, and holds only for as long as the file is unchanged."""

    archive: Archive
    rate: float | None = None
    bound_for: str = ""
    """Where the posts go, if not to the store that keeps the cursor."""

    @property
    def name(self) -> str:
        return f"file:{self.archive.path.resolve()} {self.bound_for}".rstrip()

    def rows_done(self, cursor: str | None) -> int:
        fingerprint, _, rows = (cursor or "").rpartition(" ")
        return int(rows) if fingerprint == self.archive.fingerprint() else 0

    def pages(self, cursor: str | None) -> Iterator[Page]:
        fingerprint = self.archive.fingerprint()
        done = skipped = self.rows_done(cursor)
        most = min(int(self.rate / _PAGES_A_SECOND) + 1, BATCH_ITEMS) if self.rate else BATCH_ITEMS
        started = time.monotonic()
        for batch in batches(self.archive, skipped, most):
            if self.rate:
                time.sleep(max(started + (done - skipped) / self.rate - time.monotonic(), 0))
            done += len(batch)
            yield Page([_item(entry) for entry in batch], f"{fingerprint} {done}")


def _item(entry: Entry) -> Post | DeadLetter:
    # A text past the limit might not fit into a Kafka message, so it is refused here already.
    reason = entry.error or (refusal(entry.text) if len(entry.text) > MAX_TEXT else None)
    return DeadLetter.of(reason, entry.origin) if reason else entry.post
