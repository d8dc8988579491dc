"""Holding a comment for review. Its owner can publish it again, which rejecting would not allow."""

from contextlib import ExitStack, closing

from elek.core.alert_settings import YouTubeAction
from elek.core.clock import HOUR
from elek.core.errors import DeliveryError
from elek.core.records import Alert
from elek.core.secrets import keep_secret
from elek.producers.live.http import Http, Reply
from elek.producers.live.reactions import (
    RetryError,
    StopError,
    UnavailableError,
    WaitError,
    delivering,
)
from elek.producers.youtube.client import reason_of


class YouTubeRemover:
    verb = "hold"

    def __init__(self, settings: YouTubeAction, stack: ExitStack) -> None:
        secret = settings.client_secret.get_secret_value()
        self._grant = {"grant_type": "refresh_token", "refresh_token": settings.secret()}
        self._grant |= {"client_id": settings.client_id, "client_secret": secret}
        self._api = stack.enter_context(closing(Http(str(settings.api_url), settings.secret())))
        self._oauth = stack.enter_context(closing(Http(str(settings.oauth_url), secret)))
        self._access = ""

    def remove(self, alert: Alert) -> None:
        # One id only: a list would reach comments that nobody has judged.
        if "," in alert.id or not (alert.url or "").endswith(f"&lc={alert.id}"):
            raise DeliveryError("YouTube holds only comments, not live chat or videos", final=True)
        with delivering(refusal_is_final=True):
            reply = self._hold(alert.id) if self._access else None
            if reply is None or reply.status == 401:
                self._refresh()
                reply = self._hold(alert.id)
            _check(reply)

    def _hold(self, comment: str) -> Reply:
        bearer = {"Authorization": f"Bearer {self._access}"}
        return self._api.post_query(
            "comments/setModerationStatus", bearer, id=comment, moderationStatus="heldForReview"
        )

    def _refresh(self) -> None:
        reply = self._oauth.post("token", **self._grant)
        if reply.status in (400, 401):
            said = (reply.body or {}).get("error")
            raise StopError(f"Google says {said}; the action needs a new refresh token")
        self._access = reply.json()["access_token"]
        keep_secret(self._access)


def _check(reply: Reply) -> None:
    if reply.status < 300:
        return
    reason = reason_of((reply.body or {}).get("error") or {})
    said = f"YouTube says {reason} (HTTP {reply.status})"
    if reason == "quotaExceeded":
        raise WaitError(said, HOUR)
    passing = reason in ("rateLimitExceeded", "userRateLimitExceeded", "processingFailure")
    if reply.status in (400, 403, 404) and not passing:
        raise UnavailableError(said)
    raise RetryError(said)
