"""Presses on the buttons under an alert. An admin's press is a label."""

import json
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

from elek.core.records import NEUTRAL, OFFENSIVE, Label
from elek.core.seams import Button
from elek.producers.live.reactions import ODD_FORM, SourceError, UnavailableError
from elek.producers.telegram import posts
from elek.producers.telegram.client import Telegram

KIND = "callback_query"

_LABELS = {"abusive": OFFENSIVE, "fine": NEUTRAL, "delete": OFFENSIVE}
_CHOSEN = "✓ "


def data(button: Button) -> str:
    return f"{button.choice}:{button.event_id}"


@dataclass(frozen=True)
class Press:
    query: dict[str, Any]
    label: Label | None

    @classmethod
    def read(cls, client: Telegram, query: dict[str, Any], admin_chats: Collection[str]) -> Self:
        """A client can send any data, so the chat and the person are both checked."""
        with suppress(UnavailableError, *ODD_FORM):
            chat, person = query["message"]["chat"], query["from"]["id"]
            choice, event_id = query["data"].split(":")
            label = Label(
                label=_LABELS[choice],
                event_id=event_id,
                reviewer=f"telegram:{person}",
                via="telegram",
                remove=choice == "delete",
            )
            if posts.names(chat).intersection(admin_chats) and _is_admin(client, chat, person):
                return cls(query, label)
        return cls(query, None)

    def answer(self, client: Telegram) -> None:
        """Tell the person, and mark the button for the other admins. The label is safe by now."""
        with suppress(SourceError, *ODD_FORM):
            said = "✓" if self.label else "⛔ Only admins of the admin chat may decide."
            client.call("answerCallbackQuery", callback_query_id=self.query["id"], text=said)
        if self.label is None:
            return
        with suppress(SourceError, *ODD_FORM):
            message = self.query["message"]
            [row] = message["reply_markup"]["inline_keyboard"]
            for key in row:
                chosen = key["callback_data"] == self.query["data"]
                key["text"] = _CHOSEN * chosen + key["text"].removeprefix(_CHOSEN)
            client.call(
                "editMessageReplyMarkup",
                chat_id=message["chat"]["id"],
                message_id=message["message_id"],
                reply_markup=json.dumps({"inline_keyboard": [row]}),
            )


def _is_admin(client: Telegram, chat: dict[str, Any], person: int) -> bool:
    if chat["type"] == "private":
        return bool(chat["id"] == person)
    member = client.call("getChatMember", chat_id=chat["id"], user_id=person)
    return member["status"] in ("creator", "administrator")
