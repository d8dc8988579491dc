"""Polling a newest-first list that has no "since": comment threads, walls, searches, timelines.

Each round reads from the top down to the watermark. The watermark moves only when a round is
complete, and the page token is part of the cursor, so a restart goes on where it was.
"""

import hashlib
import heapq
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from pydantic import BaseModel

from elek.core.records import Post
from elek.core.seams import Page
from elek.producers.live.budget import Share
from elek.producers.live.feed import Feed, Finding, Item, gap, odd
from elek.producers.live.reactions import ODD_FORM, SourceError, StalePageError

# Entries can appear late, under an earlier time.
_OVERLAP = 600.0
_RESCAN_EVERY = 3600.0
_ENTRIES_KEPT = 1500
_POSTS_KEPT = 5000


class Entry(NamedTuple):
    """One line of a list. It is opened again whenever its `version` changes."""

    id: str
    time: float
    version: object
    open: Callable[[], Iterable[Item]]
    """Its own post and those under it, which may take more calls."""
    pinned: bool = False


class Listing(NamedTuple):
    entries: list[Entry]
    next_token: str | None
    cut_short: bool = False
    """The platform has more, but will not list it."""


class _Cursor(BaseModel):
    floor: float
    """An older entry is read only if it changes."""
    watermark: float | None = None
    rescanned: float = 0
    round_started: float = 0
    token: str | None = None
    depth: int = 0
    versions: dict[str, tuple[str, float]] = {}
    sent: list[str] = []


def _digest(value: object) -> str:
    return hashlib.blake2b(repr(value).encode(), digest_size=8).hexdigest()


def entries(source: str, build: Callable[[Any], Entry], listed: Iterable[Any]) -> list[Entry]:
    """An entry for each listed object. An odd one becomes a dead letter, and stops nothing."""

    def entry(raw: Any) -> Entry:
        try:
            return build(raw)
        except ODD_FORM as error:
            letter = odd(source, raw, error)
            return Entry(letter.origin, time.time(), None, lambda: [letter], pinned=True)

    return [entry(raw) for raw in listed]


@dataclass(frozen=True)
class Sweep:
    name: str
    fetch: Callable[[str | None, float], Listing]
    """Takes a page token or None, and the earliest time that is wanted."""
    backfill_days: float | None
    """How far the first round looks back. None is all the way."""
    rescan_pages: int = 1
    """How deep to look once an hour, for edits and for replies to older entries."""
    most_pages: int | None = None
    by_time: bool = True
    """False for a list ranked otherwise, which is read to its end or its limit in every round."""

    def feed(self, poll_seconds: float, *shares: Share) -> Feed:
        return Feed(self.name, self.pages, self.check, lambda: poll_seconds, shares)

    def check(self) -> list[Finding]:
        return [Finding(True, f"{len(self.fetch(None, self._floor()).entries)} on its first page")]

    def _floor(self) -> float:
        return 0 if self.backfill_days is None else time.time() - self.backfill_days * 86_400

    def pages(self, saved: str | None) -> Iterator[Page]:
        cursor = _Cursor.model_validate_json(saved) if saved else _Cursor(floor=self._floor())
        while True:
            if cursor.token is None:
                cursor.round_started, cursor.depth = time.time(), 0
            try:
                listing = self.fetch(cursor.token, cursor.floor)
            except StalePageError:
                cursor.token = None
                yield self._page([], cursor)
                raise
            items: list[Item] = []
            try:
                self._open(listing, cursor, items)
            except SourceError:
                # What was opened has been paid for. The token stays, so the rest is read later.
                yield self._page(items, cursor)
                raise
            items += self._advance(listing, cursor)
            yield self._page(items, cursor)
            if cursor.token is None:
                return

    def _open(self, listing: Listing, cursor: _Cursor, items: list[Item]) -> None:
        for at, entry in enumerate(listing.entries):
            version = _digest(entry.version)
            known = cursor.versions.get(entry.id)
            if known[0] != version if known else entry.time >= cursor.floor:
                for item in entry.open():
                    items.append(item)  # noqa: PERF402 - those before an error must be kept
            # Whatever leads the list is met in every round, however old, so it is never dropped.
            leads = entry.pinned or not self.by_time or (at == 0 and cursor.token is None)
            cursor.versions[entry.id] = version, time.time() if leads else entry.time

    def _advance(self, listing: Listing, cursor: _Cursor) -> list[Item]:
        """Move to the next page or end the round, and give the gap if that leaves one."""
        cursor.depth += 1
        # The first entry may be an old pinned one that is not marked as such.
        dated = [entry for entry in listing.entries[cursor.depth == 1 :] if not entry.pinned]
        oldest = dated[-1].time if dated and self.by_time else float("inf")
        caught_up = oldest < max(cursor.floor, (cursor.watermark or 0) - _OVERLAP)
        rescanning = cursor.round_started - cursor.rescanned > _RESCAN_EVERY
        deeper = rescanning and cursor.depth < self.rescan_pages and oldest >= cursor.floor
        at_limit = cursor.depth == self.most_pages and listing.next_token is not None
        if listing.next_token and not at_limit and (deeper or not caught_up):
            cursor.token = listing.next_token
            return []
        missed = (at_limit or listing.cut_short) and not caught_up and (self.by_time or rescanning)
        cursor.token, cursor.watermark = None, cursor.round_started
        cursor.rescanned = cursor.round_started if rescanning else cursor.rescanned
        when = time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(cursor.round_started))
        reason = f"at {when} the list was longer than the {cursor.depth} pages that can be read"
        return [gap(self.name, reason)] if missed else []

    def _page(self, items: list[Item], cursor: _Cursor) -> Page:
        """Opening an entry again brings its old posts too. Those sent lately are left out."""
        sent, fresh = dict.fromkeys(cursor.sent), []
        for item in items:
            mark = _digest((item.key, item.text) if isinstance(item, Post) else item)
            if mark not in sent:
                sent[mark] = None
                fresh.append(item)
        cursor.sent = list(sent)[-_POSTS_KEPT:]
        newest = heapq.nlargest(_ENTRIES_KEPT, cursor.versions.items(), key=lambda kept: kept[1][1])
        cursor.versions = dict(newest)
        return Page(fresh, cursor.model_dump_json())
