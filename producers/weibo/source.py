"""Weibo's feeds: keyword search, a user's timeline, and a post's comments."""

import logging
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing
from functools import partial
from typing import Any

from elek.core.source_settings import WeiboSettings
from elek.producers.live.feed import Feed, Item, converted, gap
from elek.producers.live.http import Http
from elek.producers.live.reactions import RetryError, WaitError
from elek.producers.live.sweep import Entry, Listing, Sweep, entries
from elek.producers.weibo import posts
from elek.producers.weibo.client import BlockedError, Weibo

_MOST_PAGES = 20
_COMMENT_PAGES = 10
_EMPTY_ROUNDS_BORNE = 5
_POST_CARD = 9

log = logging.getLogger(__name__)


def weibo_feeds(settings: WeiboSettings, stack: ExitStack) -> Iterator[Feed]:
    cookie, url = settings.secret(), str(settings.api_url)
    headers = {
        "Cookie": cookie,
        "Referer": url,
        "X-Requested-With": "XMLHttpRequest",
        "MWeibo-Pwa": "1",
    }
    client = Weibo(
        stack.enter_context(closing(Http(url, cookie, headers, settings.seconds_between_calls)))
    )
    days = settings.backfill_days
    for words in settings.searches:
        own = _Lists(f"weibo:search:{words}", client)
        sweep = Sweep(own.name, partial(own.search, words), days, most_pages=_MOST_PAGES)
        yield sweep.feed(settings.poll_seconds)
    for user in settings.users:
        own = _Lists(f"weibo:user:{user}", client)
        sweep = Sweep(own.name, partial(own.timeline, user), days, most_pages=_MOST_PAGES)
        yield sweep.feed(settings.poll_seconds)
    for post in settings.posts:
        own = _Lists(f"weibo:post:{post}", client)
        fetch = partial(own.comments, post)
        sweep = Sweep(own.name, fetch, None, most_pages=_COMMENT_PAGES, by_time=False)
        yield sweep.feed(settings.poll_seconds)


def _statuses(data: dict[str, Any]) -> list[dict[str, Any]]:
    cards = [
        inner for card in data.get("cards") or [] for inner in card.get("card_group") or [card]
    ]
    return [card["mblog"] for card in cards if card.get("card_type") == _POST_CARD]


class _Lists:
    def __init__(self, name: str, client: Weibo) -> None:
        self.name = name
        self._client = client
        self._empty_rounds = 0

    def search(self, words: str, token: str | None, _since: float) -> Listing:
        page = int(token or 1)
        data = self._client.get(
            "api/container/getIndex",
            containerid=f"100103type=61&q={words}",
            page_type="searchall",
            page=page,
        )
        listed = entries(self.name, self._entry, _statuses(data))
        self._empty_rounds = self._empty_rounds + 1 if page == 1 and not listed else 0
        if self._empty_rounds == _EMPTY_ROUNDS_BORNE:
            log.warning("%s keeps finding nothing, which can mean an expired cookie", self.name)
        more = listed and (data.get("cardlistInfo") or {}).get("page")
        return Listing(listed, str(page + 1) if more else None)

    def timeline(self, user: str, token: str | None, _since: float) -> Listing:
        data = self._client.get(
            "api/container/getIndex", containerid=f"107603{user}", since_id=token
        )
        following = (data.get("cardlistInfo") or {}).get("since_id")
        listed = entries(self.name, partial(self._entry, with_comments=True), _statuses(data))
        return Listing(listed, str(following) if following else None)

    def _entry(self, raw: dict[str, Any], *, with_comments: bool = False) -> Entry:
        comments = with_comments and raw.get("comments_count", 0)

        def open_() -> Iterator[Item]:
            yield from converted(self.name, posts.status, raw, self._full_text(raw))
            token = None
            for _ in range(_COMMENT_PAGES if comments else 0):
                listing = self.comments(raw["id"], token)
                for entry in listing.entries:
                    yield from entry.open()
                if not (token := listing.next_token):
                    return
            if token:
                yield gap(
                    self.name, f"post {raw['id']} has over {_COMMENT_PAGES} pages of comments"
                )

        created = posts.moment(raw.get("created_at", ""))
        version = raw.get("text"), raw.get("edit_count"), comments
        when = created.timestamp() if created else time.time()
        return Entry(str(raw["id"]), when, version, open_, bool(raw.get("isTop")))

    def _full_text(self, raw: dict[str, Any]) -> Any:
        """Where Weibo withholds it, the short text goes on, and is marked as partial."""
        if not raw.get("isLongText"):
            return raw.get("text")
        try:
            return self._client.get("statuses/extend", id=raw["id"])["longTextContent"]
        except BlockedError:
            raise
        except (WaitError, RetryError, KeyError):
            return raw.get("text")

    def comments(self, post: str, token: str | None, _since: float = 0) -> Listing:
        after, _, kind = (token or " 0").partition(" ")
        data = self._client.get(
            "comments/hotflow", id=post, mid=post, max_id=after or None, max_id_type=kind
        )
        listed = []
        for raw in data.get("data") or []:
            listed += [raw, *(raw["comments"] if isinstance(raw.get("comments"), list) else [])]

        def entry(raw: dict[str, Any]) -> Entry:
            open_ = partial(converted, self.name, posts.comment, raw, post)
            return Entry(str(raw["id"]), time.time(), raw.get("text"), open_)

        following = data.get("max_id") and f"{data['max_id']} {data.get('max_id_type', 0)}"
        return Listing(entries(self.name, entry, listed), following or None)
