"""YouTube's feeds: the comments of a video or a channel, live chat, and keyword search."""

import math
import re
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from datetime import UTC, datetime
from functools import cache, partial
from itertools import chain
from typing import Any

from elek.core.clock import HOUR
from elek.core.errors import SettingsError
from elek.core.seams import Cursors
from elek.core.source_settings import YouTubeSettings
from elek.producers.live.budget import Budget, Share, daily
from elek.producers.live.feed import Feed, Item, converted, gap
from elek.producers.live.http import Http
from elek.producers.live.reactions import UnavailableError
from elek.producers.live.sweep import Entry, Listing, Sweep, entries
from elek.producers.youtube import posts
from elek.producers.youtube.chat import LiveChat
from elek.producers.youtube.client import YouTube

_VIDEO = re.compile(r"(?:.*(?:[?&]v=|youtu\.be/|/live/|/shorts/))?([\w-]+)(?:[?&#/].*)?")
_CHANNEL = re.compile(r"(?:.*youtube\.com/(?:channel/)?)?(@?[^/?#\s]+)(?:[/?#].*)?")
_RESCAN_PAGES = 5
_SEARCH_PAGES = 10
_PAGES_OF_A_FOUND_VIDEO = 5


def youtube_feeds(settings: YouTubeSettings, saved: Cursors, stack: ExitStack) -> Iterator[Feed]:
    key = settings.secret()
    http = stack.enter_context(closing(Http(str(settings.api_url), key, {"x-goog-api-key": key})))
    day = daily("America/Los_Angeles")
    units = Budget("YouTube quota units", key, settings.daily_units, day, saved)
    searches = Budget("YouTube searches", key, settings.daily_searches, day, saved)

    def lists(name: str) -> _Lists:
        return _Lists(f"youtube:{name}", YouTube(http, Share(units), Share(searches)))

    def feed(own: _Lists, sweep: Sweep) -> Feed:
        return sweep.feed(settings.poll_seconds, own.client.units, own.client.searches)

    for video in (_named(_VIDEO, each) for each in settings.videos):
        own = lists(f"video:{video}")
        yield feed(own, Sweep(own.name, partial(own.of_video, video), None, _RESCAN_PAGES))
    for channel in (_named(_CHANNEL, each) for each in settings.channels):
        own = lists(f"channel:{channel}")
        fetch = partial(own.of_channel, channel)
        yield feed(own, Sweep(own.name, fetch, settings.backfill_days, _RESCAN_PAGES))
    for words in settings.searches:
        own = lists(f"search:{words}")
        fetch = partial(own.search, words)
        yield feed(own, Sweep(own.name, fetch, settings.backfill_days, most_pages=_SEARCH_PAGES))
    for video in (_named(_VIDEO, each) for each in settings.live_chats):
        own = lists(f"chat:{video}")
        chat = LiveChat(own.name, own.client, video, settings.live_chat_cost)
        yield Feed(own.name, chat.pages, chat.check, chat.pause, [own.client.units])


def _named(pattern: re.Pattern[str], given: str) -> str:
    if not (match := pattern.fullmatch(given.strip())):
        raise SettingsError(f"{given!r} is neither a YouTube id nor a link to one")
    return match[1]


def _published(snippet: dict[str, Any]) -> float:
    return datetime.fromisoformat(snippet["publishedAt"]).timestamp()


class _Lists:
    """The lists that one feed reads."""

    def __init__(self, name: str, client: YouTube) -> None:
        self.name = name
        self.client = client
        self._channel_id = cache(self._find_channel)

    def _find_channel(self, channel: str) -> str:
        if channel.startswith("UC"):
            return channel
        found = self.client.list("channels", part="id", forHandle=channel)["items"]
        if not found:
            raise UnavailableError(f"there is no channel {channel}")
        return str(found[0]["id"])

    def of_video(self, video: str, token: str | None, _since: float = 0) -> Listing:
        return self._threads(token, videoId=video)

    def of_channel(self, channel: str, token: str | None, _since: float) -> Listing:
        return self._threads(token, allThreadsRelatedToChannelId=self._channel_id(channel))

    def _threads(self, token: str | None, **target: str) -> Listing:
        page = self._comments(
            "commentThreads", token, part="snippet,replies", order="time", **target
        )
        return Listing(entries(self.name, self._thread, page["items"]), page.get("nextPageToken"))

    def _comments(self, resource: str, token: str | None, **query: Any) -> dict[str, Any]:
        query |= {"textFormat": "plainText", "maxResults": 100, "pageToken": token}
        return self.client.list(resource, **query)

    def _thread(self, thread: dict[str, Any]) -> Entry:
        top, replies = (
            thread["snippet"]["topLevelComment"],
            thread["snippet"].get("totalReplyCount", 0),
        )
        inline = [top, *thread.get("replies", {}).get("comments", [])]

        def open_() -> Iterator[Item]:
            rest = self._replies(top["id"]) if replies >= len(inline) else ()
            for raw in chain(inline, rest):
                yield from converted(self.name, posts.comment, raw, thread)

        edits = sorted((raw["id"], str(raw["snippet"].get("updatedAt"))) for raw in inline)
        return Entry(thread["id"], _published(top["snippet"]), (replies, edits), open_)

    def _replies(self, parent: str) -> Iterator[dict[str, Any]]:
        token = None
        # The thread may have been deleted since it was listed.
        with suppress(UnavailableError):
            while True:
                page = self._comments("comments", token, part="snippet", parentId=parent)
                yield from page["items"]
                if not (token := page.get("nextPageToken")):
                    return

    def search(self, words: str, token: str | None, since: float) -> Listing:
        page = self.client.list(
            "search",
            part="snippet",
            q=words,
            type="video",
            order="date",
            safeSearch="none",
            maxResults=50,
            publishedAfter=f"{datetime.fromtimestamp(since, UTC):%Y-%m-%dT%H:%M:%SZ}",
            pageToken=token,
        )
        return Listing(entries(self.name, self._found, page["items"]), page.get("nextPageToken"))

    def _found(self, raw: dict[str, Any]) -> Entry:
        video, published = raw["id"]["videoId"], _published(raw["snippet"])

        def open_() -> Iterator[Item]:
            yield from converted(self.name, posts.found_video, raw)
            token = None
            with suppress(UnavailableError):
                for _ in range(_PAGES_OF_A_FOUND_VIDEO):
                    threads = self.of_video(video, token)
                    yield from chain.from_iterable(entry.open() for entry in threads.entries)
                    if not (token := threads.next_token):
                        return
                yield gap(self.name, f"video {video} has more threads than a search reads")

        # A search says nothing of new comments, so they are read again each time its age doubles.
        age = math.floor(math.log2(max(time.time() - published, HOUR / 2) / HOUR))
        return Entry(video, published, (raw["snippet"]["title"], age), open_)
