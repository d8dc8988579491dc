"""The HTTP client under every platform's own."""

import threading
import time
from collections.abc import Mapping
from typing import Any, NamedTuple

import httpx

from elek.core.errors import InputError
from elek.core.records import parse_object
from elek.core.secrets import keep_secret
from elek.producers.live.reactions import RetryError

LONG_POLL_SECONDS = 25
# Lets a busy stream gather into batches.
BETWEEN_LONG_POLLS = 0.2
_LARGEST_REPLY = 50_000_000


class Reply(NamedTuple):
    status: int
    body: dict[str, Any] | None
    """None unless it was a JSON object."""

    def json(self) -> dict[str, Any]:
        """The body of a reply that a platform's own rules have not explained."""
        if self.body is None or self.status >= 300:
            raise RetryError(f"HTTP {self.status}" + ("" if self.body else " with no JSON"))
        return self.body


class Http:
    """Shared by the sources of one credential, and safe in their threads. Follows no redirect."""

    def __init__(
        self, url: str, secret: str, headers: Mapping[str, str] | None = None, spacing: float = 0
    ) -> None:
        keep_secret(secret)
        self._url = url.rstrip("/")
        self._headers = headers
        self._client = httpx.Client(timeout=httpx.Timeout(15, read=LONG_POLL_SECONDS + 15))
        self._spacing = spacing
        self._turn = threading.Lock()
        self._free_at = 0.0

    def get(self, path: str, **query: Any) -> Reply:
        self._wait_for_turn()
        return self._send("GET", f"{self._url}/{path}", params=_given(query), headers=self._headers)

    def post(self, path: str, **form: Any) -> Reply:
        self._wait_for_turn()
        return self._send("POST", f"{self._url}/{path}", data=_given(form), headers=self._headers)

    def post_query(self, path: str, headers: Mapping[str, str], **query: Any) -> Reply:
        """A POST with no body, under other credentials than the client's own."""
        return self._send("POST", f"{self._url}/{path}", params=query, headers=headers)

    def get_elsewhere(self, url: str, **query: Any) -> Reply:
        """From an address that the platform gave. The credential is not sent there."""
        return self._send("GET", url, params=query)

    def _wait_for_turn(self) -> None:
        with self._turn:
            time.sleep(max(self._free_at - time.monotonic(), 0))
            self._free_at = time.monotonic() + self._spacing

    def _send(self, method: str, url: str, **options: Any) -> Reply:
        content = bytearray()
        try:
            with self._client.stream(method, url, **options) as response:
                for chunk in response.iter_bytes():
                    content += chunk
                    if len(content) > _LARGEST_REPLY:
                        raise RetryError(f"a reply is over {_LARGEST_REPLY:,} bytes")
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            failure = f"{type(error).__name__}: {error}"
        else:
            try:
                return Reply(response.status_code, parse_object(bytes(content)))
            except InputError:
                return Reply(response.status_code, None)
        # Raised out here, so that it keeps no link to httpx's error, which holds the request.
        raise RetryError(failure)

    def close(self) -> None:
        self._client.close()


def _given(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}
