"""A stream's live chat. The cursor is YouTube's own page token."""

from collections.abc import Iterator

from pydantic import BaseModel

from elek.core.seams import Page
from elek.producers.live.feed import Finding, converted, gap
from elek.producers.live.reactions import EndedError, StalePageError, UnavailableError
from elek.producers.youtube import posts
from elek.producers.youtube.client import YouTube

_FULL_PAGE = 2000
_UNTIL_IT_STARTS = 300.0


class _Cursor(BaseModel):
    chat: str
    channel: str
    token: str | None = None


class LiveChat:
    def __init__(self, name: str, client: YouTube, video: str, cost: int) -> None:
        self._name = name
        self._client = client
        self._video = video
        self._cost = cost
        self._interval = 0.0

    def pause(self) -> float:
        """What YouTube last asked for."""
        return self._interval

    def check(self) -> list[Finding]:
        self._find()
        return [Finding(True, "its chat is open")]

    def _find(self) -> _Cursor:
        found = self._client.list("videos", part="snippet,liveStreamingDetails", id=self._video)
        if not found["items"]:
            raise UnavailableError("there is no such video")
        details = found["items"][0].get("liveStreamingDetails", {})
        if "activeLiveChatId" in details:
            channel = found["items"][0].get("snippet", {}).get("channelId", self._video)
            return _Cursor(chat=details["activeLiveChatId"], channel=channel)
        if "actualEndTime" in details:
            raise EndedError("the stream has ended")
        raise UnavailableError("the video has no open live chat", _UNTIL_IT_STARTS)

    def pages(self, saved: str | None) -> Iterator[Page]:
        cursor = _Cursor.model_validate_json(saved) if saved else self._find()
        try:
            page = self._client.list(
                "liveChat/messages",
                self._cost,
                liveChatId=cursor.chat,
                part="snippet,authorDetails",
                maxResults=_FULL_PAGE,
                pageToken=cursor.token,
            )
        except StalePageError:
            lost = gap(self._name, f"YouTube no longer knows the chat's position {cursor.token}")
            yield Page([lost], cursor.model_copy(update={"token": None}).model_dump_json())
            raise
        items = [
            item
            for raw in page["items"]
            for item in converted(self._name, posts.chat_message, raw, self._video, cursor.channel)
        ]
        self._interval = page.get("pollingIntervalMillis", 5000) / 1000
        cursor.token = page.get("nextPageToken") or cursor.token
        yield Page(items, cursor.model_dump_json())
        if page.get("offlineAt") and not page["items"]:
            raise EndedError("the stream has ended")
