"""Calls to the Data API, and the reaction to each of its errors."""

from dataclasses import dataclass
from typing import Any

from elek.producers.live.budget import Share
from elek.producers.live.http import Http
from elek.producers.live.reactions import (
    EndedError,
    RetryError,
    SourceError,
    StalePageError,
    StopError,
    UnavailableError,
    WaitError,
)

_REACTIONS: dict[str, type[SourceError]] = {
    "rateLimitExceeded": RetryError,
    "userRateLimitExceeded": RetryError,
    "invalidPageToken": StalePageError,
    "pageTokenInvalid": StalePageError,
    "commentsDisabled": UnavailableError,
    "forbidden": UnavailableError,
    "videoNotFound": UnavailableError,
    "channelNotFound": UnavailableError,
    "commentNotFound": UnavailableError,
    "liveChatEnded": EndedError,
    "liveChatDisabled": EndedError,
    "liveChatNotFound": EndedError,
}
_PROCESSING_TRIES = 3
_SKIPPED_ROUND = 60.0


def reason_of(error: dict[str, Any]) -> Any:
    return (error.get("errors") or [{}])[0].get("reason")


@dataclass(frozen=True)
class YouTube:
    """One source's client. Searches have a quota of their own."""

    http: Http
    units: Share
    searches: Share

    def list(self, resource: str, cost: int = 1, **query: Any) -> dict[str, Any]:
        """One page. `items` is always there."""
        share = self.searches if resource == "search" else self.units
        for _ in range(_PROCESSING_TRIES):
            share.spend(cost)
            reply = self.http.get(resource, **query)
            error = (reply.body or {}).get("error")
            if not isinstance(error, dict) or reply.status == 429 or reply.status >= 500:
                return {"items": []} | reply.json()
            reason = reason_of(error)
            if reason == "quotaExceeded":
                raise share.budget.exhaust()
            if reason in _REACTIONS:
                raise _REACTIONS[reason](f"YouTube says {reason}")
            if reason != "processingFailure":
                raise StopError(
                    f"YouTube says {reason}; check the API key, and that its project has the "
                    f"YouTube Data API v3 enabled: {error.get('message')}"
                )
        raise WaitError("YouTube says processingFailure, so this round is skipped", _SKIPPED_ROUND)
