"""Calls to the API, and the reaction to each of its errors, which come with HTTP 200."""

from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import Any

from elek.core.alert_settings import VkAction
from elek.core.clock import HOUR
from elek.core.seams import Cursors
from elek.core.source_settings import VkSettings
from elek.producers.live.budget import Budget, Share, monthly
from elek.producers.live.http import Http
from elek.producers.live.reactions import RetryError, StopError, UnavailableError, WaitError

_DENIED = 15
_TOKENS = "communities need a valid community token, and walls and searches a service or user token"


def connect(
    settings: VkSettings | VkAction, saved: Cursors, stack: ExitStack
) -> tuple[Http, Budget]:
    token = settings.secret()
    headers = {"Authorization": f"Bearer {token}"}
    http = Http(str(settings.api_url), token, headers, settings.seconds_between_calls)
    calls = Budget("VK calls", token, settings.monthly_calls, monthly("Europe/Moscow"), saved)
    return stack.enter_context(closing(http)), calls


@dataclass(frozen=True)
class Vk:
    """One source's client. `denied` is shared by all sources of the token."""

    http: Http
    calls: Share
    source: str
    denied: dict[str, bool]

    def call(self, method: str, **arguments: Any) -> Any:
        self.calls.spend()
        body = self.http.post(method, v="5.199", **arguments).json()
        # The error also echoes the whole request, token and all, so only two fields are read.
        code, message = (body.get("error", {}).get(field) for field in ("error_code", "error_msg"))
        said = f"VK says: {message} ({code})"
        if method != "wall.getComments":
            self.denied[self.source] = code == _DENIED
        match code:
            case None:
                return body["response"]
            case 6:
                raise WaitError(said, 1)
            case 9:
                raise RetryError(said, first=600)
            case 29:
                raise WaitError(said, 6 * HOUR)
            case 14 | 17:
                raise StopError(f"{said}; a person has to pass this check on VK's site")
            case 3 | 5 | 7 | 8 | 27 | 28 | 1117:
                raise StopError(f"{said}; {_TOKENS}")
            case 15 if all(self.denied.values()):
                raise StopError(f"{said}, for every target; {_TOKENS}")
            case 15 | 18 | 19 | 30 | 100 | 113 | 203 | 210 | 211 | 212:
                raise UnavailableError(said)
        raise RetryError(said)
