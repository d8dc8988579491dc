"""The `[[sinks]]`, `[[actions]]` and `[trends]` of `elek.toml`. docs/alerts.md describes each."""

import base64
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, HttpUrl, SecretStr

from elek.core.clock import now
from elek.core.errors import SettingsError
from elek.core.records import Alert
from elek.core.source_settings import (
    TELEGRAM_API,
    VK_API,
    YOUTUBE_API,
    Block,
    ChannelId,
    ShortName,
    secret_of,
)

Language = Literal["en", "ru", "kk", "zh"]

# Without a person's word, nothing is done to an older post: it comes from a backfill or an outage.
_OLDEST_ACTED_ON = timedelta(hours=24)
_SHORTEST_WEBHOOK_KEY = 24


_Number = Annotated[str, Field(pattern=r"^-?\d+$")]


class _Sink(Block):
    type: str
    name: ShortName | None = None
    channels: tuple[ChannelId, ...] = ()
    categories: tuple[str, ...] = ()
    min_score: float = Field(default=0, ge=0, le=1)
    kinds: tuple[Literal["flag", "trend"], ...] = ("flag", "trend")

    @property
    def outlet(self) -> str:
        """What its deliveries wait under in the outbox."""
        return self.name or self.type

    def takes(self, alert: Alert) -> bool:
        """A trend has no one score or category, so only its kind and channel count."""
        if alert.kind not in self.kinds or (alert.replay and not alert.notify):
            return False
        if self.channels and alert.channel not in self.channels:
            return False
        if alert.kind == "trend":
            return True
        if self.categories and alert.standing_out.isdisjoint(map(str.lower, self.categories)):
            return False
        return (alert.score or 0) >= self.min_score or alert.rule is not None


class FileSink(_Sink):
    type: Literal["file"]
    path: Path
    """`-` is standard output."""


class WebhookSink(_Sink):
    type: Literal["webhook"]
    url: HttpUrl
    secret: SecretStr = SecretStr("")
    """Or several with spaces between them, while one replaces another."""

    def keys(self) -> list[bytes]:
        given = secret_of(self.secret, "ELEK_WEBHOOK_SECRET", f"the sink {self.outlet}")
        try:
            keys = [
                base64.b64decode(each.removeprefix("whsec_"), validate=True)
                for each in given.split()
            ]
        except ValueError:
            keys = [b""]
        if min(map(len, keys)) < _SHORTEST_WEBHOOK_KEY:
            raise SettingsError(
                f"the secret of the sink {self.outlet} must be 24 or more random bytes in base64; "
                "make one with: echo whsec_$(openssl rand -base64 32)"
            )
        return keys


class TelegramSink(_Sink):
    type: Literal["telegram"]
    chat: Annotated[str, Field(pattern=r"^(?:-?\d+|@\w+)$")]
    token: SecretStr = SecretStr("")
    api_url: HttpUrl = TELEGRAM_API
    language: Language = "en"


class _Action(Block):
    platform: str
    name: ShortName | None = None
    channels: tuple[ChannelId, ...] = Field(min_length=1)
    threshold: float | None = Field(default=None, ge=0.5, le=1)
    """Without one, a post is removed only when a person asks."""
    dry_run: bool = True
    per_hour: int = Field(default=20, ge=1)
    token: SecretStr = SecretStr("")

    @property
    def outlet(self) -> str:
        return f"action:{self.name or self.platform}"

    def covers(self, alert: Alert) -> bool:
        """Whether a person may have this post removed."""
        own = alert.source == self.platform and alert.channel in self.channels
        return own and alert.kind != "trend" and not alert.replay

    def takes(self, alert: Alert) -> bool:
        """Whether the model's word is enough."""
        if self.threshold is None or alert.kind != "flag" or not self.covers(alert):
            return False
        fresh = alert.created_at is None or now() - alert.created_at < _OLDEST_ACTED_ON
        return fresh and bool(alert.language_supported) and (alert.score or 0) >= self.threshold


class TelegramAction(_Action):
    platform: Literal["telegram"]
    channels: tuple[_Number, ...] = Field(min_length=1)
    api_url: HttpUrl = TELEGRAM_API


class VkAction(_Action):
    platform: Literal["vk"]
    channels: tuple[_Number, ...] = Field(min_length=1)
    api_url: HttpUrl = VK_API
    monthly_calls: int = Field(default=10_000, ge=1)
    seconds_between_calls: float = Field(default=0.35, ge=0)

    def secret(self) -> str:
        """A user's token: the one that reads a community cannot delete."""
        return secret_of(self.token, "ELEK_VK_USER_TOKEN", "the vk action")


class YouTubeAction(_Action):
    platform: Literal["youtube"]
    client_id: str
    client_secret: SecretStr
    api_url: HttpUrl = YOUTUBE_API
    oauth_url: HttpUrl = HttpUrl("https://oauth2.googleapis.com/")

    def secret(self) -> str:
        """An OAuth refresh token."""
        return secret_of(self.token, "ELEK_YOUTUBE_REFRESH_TOKEN", "the youtube action")


class TrendSettings(Block):
    enabled: bool = True
    raid_posts: int = Field(default=10, ge=2)
    raid_odds: float = Field(default=5, gt=1)
    offender_posts: int = Field(default=3, ge=2, le=100)
    pasting_authors: int = Field(default=5, ge=2, le=100)


SINKS: dict[str, type[_Sink]] = {"file": FileSink, "webhook": WebhookSink, "telegram": TelegramSink}
ACTIONS: dict[str, type[_Action]] = {
    "telegram": TelegramAction,
    "vk": VkAction,
    "youtube": YouTubeAction,
}
SinkSettings = Annotated[FileSink | WebhookSink | TelegramSink, Field(discriminator="type")]
ActionSettings = Annotated[
    TelegramAction | VkAction | YouTubeAction, Field(discriminator="platform")
]
