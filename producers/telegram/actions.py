"""What the bot does: it writes to the admin chat, and deletes messages."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from elek.core.records import Alert
from elek.core.seams import Button
from elek.producers.live.reactions import UnavailableError, delivering
from elek.producers.telegram import presses
from elek.producers.telegram.client import Telegram

_LONGEST = 4096


def _units(text: str) -> int:
    """Telegram measures in UTF-16."""
    return len(text.encode("utf-16-le")) // 2


@dataclass(frozen=True)
class AdminChat:
    client: Telegram
    chat: str

    def send(self, text: str, quote: str, buttons: Sequence[Button]) -> None:
        """With no parse mode. The quote is set as code, where no link, @name or /command acts."""
        whole = f"{text}\n\n{quote}".encode("utf-16-le")[: 2 * _LONGEST]
        message, start = whole.decode("utf-16-le", "ignore").rstrip(), _units(text) + 2
        code = {"type": "pre", "offset": start, "length": _units(message) - start}
        keys = [{"text": each.caption, "callback_data": presses.data(each)} for each in buttons]
        with delivering(refusal_is_final=False):
            self.client.call(
                "sendMessage",
                chat_id=self.chat,
                text=message,
                entities=json.dumps([code]) if _units(message) > start else None,
                link_preview_options=json.dumps({"is_disabled": True}),
                reply_markup=json.dumps({"inline_keyboard": [keys]}) if keys else None,
            )


@dataclass(frozen=True)
class TelegramRemover:
    client: Telegram
    verb: str = "delete"

    def remove(self, alert: Alert) -> None:
        with delivering(refusal_is_final=True):
            try:
                self.client.call("deleteMessage", chat_id=alert.channel, message_id=alert.id)
            except UnavailableError as error:
                if "message to delete not found" not in str(error):
                    raise
