"""Calls to the Bot API, and the reaction to each of its errors."""

import re
from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import Any, Self

from elek.core.alert_settings import TelegramAction, TelegramSink
from elek.core.errors import SettingsError
from elek.core.source_settings import TelegramSettings, secret_of, token_variable
from elek.producers.live.http import Http
from elek.producers.live.reactions import RetryError, StopError, UnavailableError, WaitError

_CONFLICTS_BORNE = 6
_TOKEN = re.compile(r"(\d+):[\w-]+")
_OWNERS = {
    TelegramSettings: "a telegram source",
    TelegramSink: "a telegram sink",
    TelegramAction: "the telegram action",
}


@dataclass(frozen=True)
class Telegram:
    http: Http
    bot: str
    """Its number."""

    @classmethod
    def open(
        cls, settings: TelegramSettings | TelegramSink | TelegramAction, stack: ExitStack
    ) -> Self:
        token = secret_of(settings.token, token_variable("telegram"), _OWNERS[type(settings)])
        if not (parts := _TOKEN.fullmatch(token)):
            raise SettingsError(
                "a Telegram token is digits, a colon and letters, as @BotFather gives it"
            )
        url = f"{str(settings.api_url).rstrip('/')}/bot{token}"
        return cls(stack.enter_context(closing(Http(url, token))), parts[1])

    def call(self, method: str, **arguments: Any) -> Any:
        reply = self.http.post(method, **arguments)
        if reply.body is None or reply.body.get("ok") or reply.status >= 500:
            return reply.json()["result"]
        said = f"Telegram says: {reply.body.get('description')}"
        details = reply.body.get("parameters") or {}
        if moved := details.get("migrate_to_chat_id"):
            return self.call(method, **(arguments | {"chat_id": moved}))
        match reply.body.get("error_code", reply.status):
            case 401 | 404:
                raise StopError(f"{said}; check the bot's token with @BotFather")
            case 409 if "webhook" in said:
                raise StopError(
                    "the bot has a webhook, which stops polling; remove it, or use another bot"
                )
            case 409:
                reason = "another program polls with this token, and Telegram allows only one"
                raise RetryError(reason, patience=_CONFLICTS_BORNE)
            case 429:
                raise WaitError("Telegram asks for a pause", details.get("retry_after", 5))
        raise UnavailableError(said, 600)
