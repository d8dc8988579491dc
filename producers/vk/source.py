"""VK's feeds: a community's long poll, a wall with its comments, and keyword search."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from elek.core.seams import Cursors
from elek.core.source_settings import VkSettings
from elek.producers.live.budget import Share
from elek.producers.live.feed import Feed, Item, converted
from elek.producers.live.http import BETWEEN_LONG_POLLS
from elek.producers.live.reactions import UnavailableError
from elek.producers.live.sweep import Entry, Listing, Sweep, entries
from elek.producers.vk import posts
from elek.producers.vk.client import Vk, connect
from elek.producers.vk.long_poll import LongPoll

_PAGE = 100
# Offsets shift when something is deleted between two calls, so pages overlap.
_OVERLAP = 10
_SEARCH_PAGES = 5


def vk_feeds(settings: VkSettings, saved: Cursors, stack: ExitStack) -> Iterator[Feed]:
    http, calls = connect(settings, saved, stack)
    denied: dict[str, bool] = {}

    def client(name: str) -> Vk:
        denied[f"vk:{name}"] = False
        return Vk(http, Share(calls), f"vk:{name}", denied)

    for community in map(_short_name, settings.communities):
        own = client(f"community:{community}")
        poll = LongPoll(own, community)
        yield Feed(own.source, poll.pages, poll.check, lambda: BETWEEN_LONG_POLLS)
    for wall in map(_short_name, settings.walls):
        own = client(f"wall:{wall}")
        sweep = Sweep(own.source, partial(_Lists(own).wall, wall), settings.backfill_days)
        yield sweep.feed(settings.poll_seconds, own.calls)
    for words in settings.searches:
        own = client(f"search:{words}")
        fetch = partial(_Lists(own).search, words)
        sweep = Sweep(own.source, fetch, settings.backfill_days, most_pages=_SEARCH_PAGES)
        yield sweep.feed(settings.poll_seconds, own.calls)


def _short_name(given: str) -> str:
    return re.sub(r"^(?:https?://)?(?:m\.)?vk\.(?:ru|com)/|^@|[/?].*", "", given.strip())


def _next_offset(offset: int, listed: int, total: int) -> int | None:
    """A short page is not the last one: only the total says so."""
    if not listed or offset + listed >= total:
        return None
    return offset + max(listed - _OVERLAP, (listed + 1) // 2)


@dataclass(frozen=True)
class _Lists:
    client: Vk

    def wall(self, wall: str, token: str | None, _since: float) -> Listing:
        offset = int(token or 0)
        page = self.client.call("wall.get", domain=wall, offset=offset, count=_PAGE)
        following = _next_offset(offset, len(page["items"]), page["count"])
        listed = entries(
            self.client.source, partial(self._entry, with_comments=True), page["items"]
        )
        return Listing(listed, str(following) if following else None)

    def search(self, words: str, token: str | None, since: float) -> Listing:
        page = self.client.call(
            "newsfeed.search", q=words, count=200, start_time=int(since), start_from=token
        )
        listed = entries(self.client.source, self._entry, page["items"])
        more = page.get("total_count", 0) > page.get("count", 0)
        return Listing(listed, page.get("next_from"), more and not page.get("next_from"))

    def _entry(self, raw: dict[str, Any], *, with_comments: bool = False) -> Entry:
        comments = with_comments and raw.get("comments", {}).get("count", 0)

        def open_() -> Iterator[Item]:
            yield from converted(self.client.source, posts.wall_post, raw)
            place = {"owner_id": raw["owner_id"], "post_id": raw["id"]}
            # One post's closed comments do not close the wall.
            with suppress(UnavailableError):
                for comment in self._comments(place) if comments else ():
                    yield from converted(self.client.source, posts.comment, place | comment)

        version = raw.get("text"), comments
        return Entry(
            f"{raw['owner_id']}_{raw['id']}",
            raw["date"],
            version,
            open_,
            bool(raw.get("is_pinned")),
        )

    def _comments(self, place: dict[str, int], root: int | None = None) -> Iterator[dict[str, Any]]:
        offset: int | None = 0
        opened = set()
        while offset is not None:
            page = self.client.call(
                "wall.getComments",
                **place,
                comment_id=root,
                offset=offset,
                count=_PAGE,
                sort="asc",
                preview_length=0,
                thread_items_count=None if root else 10,
            )
            for comment in (each for each in page["items"] if each["id"] not in opened):
                opened.add(comment["id"])
                yield comment
                thread = comment.get("thread") or {}
                inline = thread.get("items", [])
                whole = thread.get("count", 0) <= len(inline)
                yield from inline if whole else self._comments(place, comment["id"])
            total = page.get("current_level_count", page["count"])
            offset = _next_offset(offset, len(page["items"]), total)
