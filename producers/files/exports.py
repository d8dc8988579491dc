"""Exports of the platforms and of common download tools, recognised by their columns."""

import html
import json
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from typing import Any

from elek.producers.files.rows import canonical
from elek.producers.telegram import posts as telegram
from elek.producers.vk import posts as vk
from elek.producers.weibo import posts as weibo
from elek.producers.youtube import posts as youtube

Cells = dict[str, Any]
Convert = Callable[[Cells, Mapping[str, Any]], Iterable[dict[str, Any]]]
"""From a row, and the values around its list, to the fields of its posts."""


def _yt_dlp(cells: Cells, video: Mapping[str, Any]) -> Iterable[dict[str, Any]]:
    text = cells["text"] if "text" in cells else weibo.plain(cells["html"])
    fields = youtube.comment_fields(video["id"], cells.get("id", ""), text)
    if video.get("extractor", "youtube") != "youtube":
        fields |= {"source": video["extractor"], "url": video.get("webpage_url")}
    yield fields | {
        "channel": video.get("channel_id") or video["id"],
        "author": cells.get("author_id") or cells.get("author"),
        "created_at": cells.get("timestamp"),
    }


def _comment_downloader(cells: Cells, _: object) -> Iterable[dict[str, Any]]:
    # Its "channel" is the author's.
    yield youtube.comment_fields(None, cells["cid"], cells["text"]) | {
        "author": cells.get("channel") or cells.get("author"),
        "created_at": cells.get("time_parsed"),
    }


def _takeout(row: Cells, _: object) -> Iterable[dict[str, Any]]:
    cells = {canonical(name).replace("live_chat", "comment"): value for name, value in row.items()}
    text = cells["comment_text"]
    if text.startswith('{"'):
        parts = json.loads(f"[{text}]", strict=False)
        segments = [each for part in parts for each in part.get("takeoutSegments", [part])]
        text = "".join(segment.get("text", "") for segment in segments)
    yield youtube.comment_fields(cells.get("video_id"), cells["comment_id"], text) | {
        "channel": cells.get("video_id"),
        "author": cells.get("channel_id"),
        "created_at": cells.get("comment_create_timestamp"),
    }


def _pushshift(cells: Cells, _: object) -> Iterable[dict[str, Any]]:
    parts = [cells.get(name) for name in ("title", "selftext", "body")]
    said = [part for part in parts if part not in (None, "", "[deleted]", "[removed]")]
    yield {
        "source": "reddit",
        "id": cells.get("id"),
        "channel": cells["subreddit"],
        "text": html.unescape("\n".join(said)),
        "author": None if cells.get("author") == "[deleted]" else cells.get("author"),
        "created_at": cells["created_utc"],
        "url": cells.get("permalink") and f"https://www.reddit.com{cells['permalink']}",
    }


@lru_cache(maxsize=1024)
def recognise(columns: tuple[str, ...], around: tuple[str, ...]) -> Convert | None:
    """The converter for rows with these columns, in a list with these keys around it."""
    names, outside = {canonical(name) for name in columns}, set(around)
    known: list[tuple[object, Convert]] = [
        (
            {"id", "type"} <= names and ({"id", "type"} <= outside or "date_unixtime" in names),
            lambda cells, chat: [telegram.exported(cells, dict(chat))],
        ),
        ({"id", "title"} <= outside and "parent" in names, _yt_dlp),
        ({"cid", "text"} <= names, _comment_downloader),
        ({"comment_id", "comment_text", "price"} <= names or "live_chat_id" in names, _takeout),
        (
            "id" in names
            and (names & {"微博正文", "weibo_id"} or {"正文", "日期"} <= names or "bid" in names),
            lambda cells, _: [weibo.crawled(cells)],
        ),
        ({"id", "from_id", "date"} <= names, lambda cells, _: vk.dumped(cells)),
        ({"subreddit", "created_utc"} <= names and names & {"body", "selftext"}, _pushshift),
    ]
    return next((convert for matches, convert in known if matches), None)
