"""A community's events as they happen. The cursor is VK's own event number."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from elek.core.seams import Page
from elek.producers.live.feed import Finding, converted, gap
from elek.producers.live.http import LONG_POLL_SECONDS
from elek.producers.live.reactions import RetryError
from elek.producers.vk import posts
from elek.producers.vk.client import Vk

_EVENTS = {
    "wall_post_new": posts.wall_post,
    "wall_reply_new": posts.comment,
    "wall_reply_edit": posts.comment,
    "wall_reply_restore": posts.comment,
}


class LongPoll:
    def __init__(self, client: Vk, community: str) -> None:
        self._client = client
        self._community = community
        self._server: dict[str, Any] | None = None

    @cached_property
    def _group(self) -> int:
        number = self._community.removeprefix("-").removeprefix("club").removeprefix("public")
        if number.isdigit():
            return int(number)
        return int(self._client.call("groups.getById", group_id=self._community)["groups"][0]["id"])

    def check(self) -> list[Finding]:
        found = self._client.call("groups.getLongPollSettings", group_id=self._group)
        off = [event for event in _EVENTS if not found["events"].get(event)]
        if not found["is_enabled"] or off:
            what = f"turn on {', '.join(off)}" if found["is_enabled"] else "enable it"
            return [Finding(False, f"in the community's Long Poll API settings, {what}")]
        return [Finding(True, "long poll is on, with every event that elek reads")]

    def pages(self, saved: str | None) -> Iterator[Page]:
        name, fresh = self._client.source, self._server is None
        server = self._server or self._client.call("groups.getLongPollServer", group_id=self._group)
        self._server = server
        if saved is None:
            saved = str(server["ts"])
            yield Page([], saved)
        reply = self._client.http.get_elsewhere(
            server["server"], act="a_check", key=server["key"], ts=saved, wait=LONG_POLL_SECONDS
        ).json()
        failed = reply.get("failed")
        if failed is None:
            items = [
                item
                for event in reply["updates"]
                if event.get("type") in _EVENTS
                for item in converted(name, _EVENTS[event["type"]], event.get("object"))
            ]
            yield Page(items, str(reply["ts"]))
        elif failed == 2:
            self._server = None
            if fresh:
                raise RetryError("VK refuses the long-poll key that it has just given")
        else:
            if failed != 1:
                reply = self._client.call("groups.getLongPollServer", group_id=self._group)
                self._server = reply
            lost = gap(name, f"VK has lost the events between numbers {saved} and {reply['ts']}")
            yield Page([lost], str(reply["ts"]))
