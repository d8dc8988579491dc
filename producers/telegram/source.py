"""A bot's one stream of updates, from all the groups and channels that it is in.

Telegram forgets an update once it is asked for a later one. So each round makes a single call,
with the saved offset, and that offset is saved only after the updates before it are safe.
"""

import json
import re
import time
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from pydantic import BaseModel

from elek.core.errors import SettingsError
from elek.core.records import DeadLetter
from elek.core.seams import Page
from elek.producers.live.feed import Feed, Item, converted, gap
from elek.producers.live.http import BETWEEN_LONG_POLLS, LONG_POLL_SECONDS
from elek.producers.telegram import posts, presses
from elek.producers.telegram.checks import check
from elek.producers.telegram.client import Telegram

_KINDS = ("message", "edited_message", "channel_post", "edited_channel_post")
_KEPT_FOR = 24 * 3600


def telegram_feed(
    client: Telegram, chats: Sequence[str] | None, admin_chats: Sequence[str]
) -> Feed:
    """With None for `chats`, the bot is polled only for the presses in its admin chats."""
    listed = None if chats is None else [_chat_id(chat) for chat in chats]
    admins = {_chat_id(chat) for chat in admin_chats}
    bot = _Bot(client, listed, admins)
    return Feed(
        bot.name, bot.pages, partial(check, client, listed, admins), lambda: BETWEEN_LONG_POLLS
    )


def _chat_id(given: str) -> str:
    """A number or an @name, from either of them, a bare name or a link."""
    name = re.sub(r"^(?:https?://)?t\.me/|^@", "", given.strip()).rstrip("/").lower()
    if not re.fullmatch(r"-?\d+|\w+", name):
        raise SettingsError(f"{given!r} is neither a Telegram chat's @name nor its number")
    return name if name.lstrip("-").isdigit() else f"@{name}"


class _Cursor(BaseModel):
    offset: int | None = None
    polled: float | None = None
    known: set[str] = set()
    """Other ids of the chosen chats, so that a new name or an upgrade does not lose one."""
    chosen: list[str] = []


class _Bot:
    def __init__(self, client: Telegram, chats: list[str] | None, admin_chats: set[str]) -> None:
        self.name = f"telegram:bot:{client.bot}"
        self._client = client
        self._reads_posts, self._chats = chats is not None, chats or []
        self._admin_chats = admin_chats

    def pages(self, saved: str | None) -> Iterator[Page]:
        cursor = _Cursor.model_validate_json(saved) if saved else _Cursor()
        if cursor.chosen != self._chats:
            cursor.chosen, cursor.known = self._chats, set()
        updates = self._client.call(
            "getUpdates",
            offset=cursor.offset,
            timeout=LONG_POLL_SECONDS,
            allowed_updates=json.dumps([*_KINDS, presses.KIND]),
        )
        items: list[Item] = []
        if self._reads_posts and cursor.polled and time.time() - cursor.polled > _KEPT_FOR:
            since = time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(cursor.polled))
            items.append(gap(self.name, f"not read since {since}, and Telegram keeps 24 hours"))
        for update in updates:
            for message in (update[kind] for kind in _KINDS if kind in update):
                if self._wanted(message, cursor.known):
                    items += self._read(message, f"{self.name} update {update['update_id']}")
        pressed = [
            presses.Press.read(self._client, update[presses.KIND], self._admin_chats)
            for update in updates
            if presses.KIND in update
        ]
        items += [press.label for press in pressed if press.label]
        # From this batch and not the highest yet: after a quiet week the ids start anywhere.
        cursor.offset = updates[-1]["update_id"] + 1 if updates else cursor.offset
        cursor.polled = time.time()
        yield Page(items, cursor.model_dump_json())
        for press in pressed:
            press.answer(self._client)

    def _wanted(self, message: dict[str, Any], known: set[str]) -> bool:
        chat = message.get("chat", {})
        if not self._chats:
            # Moderators quote abuse in their own chat.
            theirs = posts.names(chat) & self._admin_chats
            return self._reads_posts and chat.get("type") != "private" and not theirs
        moves = [message.get("migrate_to_chat_id"), message.get("migrate_from_chat_id")]
        ids = {str(each) for each in (chat.get("id"), *moves) if each}
        if wanted := bool({*ids, *posts.names(chat)} & {*self._chats, *known}):
            known |= ids
        return wanted

    def _read(self, message: dict[str, Any], origin: str) -> list[Item]:
        items = converted(origin, posts.message, message)
        if not items and "rich_message" in message:
            return [DeadLetter.of("a rich message, which elek cannot read", origin)]
        return items
