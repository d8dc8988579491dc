"""The `[[sources]]` of `elek.toml`: one credential each, and what to read with it."""

import os
from typing import Annotated, ClassVar, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    HttpUrl,
    SecretStr,
    model_validator,
)

from elek.core.errors import SettingsError

TELEGRAM_API = HttpUrl("https://api.telegram.org/")
VK_API = HttpUrl("https://api.vk.ru/method/")
YOUTUBE_API = HttpUrl("https://youtube.googleapis.com/youtube/v3/")


def _an_id(channel: str) -> str:
    if channel.startswith(("@", "http://", "https://", "t.me/")):
        raise ValueError(f"give the id that alerts carry in `channel`, not the name {channel!r}")
    return channel


ChannelId = Annotated[str, AfterValidator(_an_id)]
ShortName = Annotated[str, Field(pattern=r"^[\w.-]{1,64}$")]


class Block(BaseModel):
    """A table of `elek.toml`."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)


def secret_of(given: SecretStr, variable: str, owner: str) -> str:
    """A block's own secret, or else the variable's."""
    token = (given.get_secret_value() or os.environ.get(variable, "")).strip()
    if not token:
        raise SettingsError(f"{owner} has no token, and {variable} is not set")
    if not (token.isascii() and token.isprintable()):
        raise SettingsError(f"the token of {owner} holds a line break or another odd character")
    return token


class _Source(Block):
    targets: ClassVar[tuple[str, ...]] = ()
    """The fields of which at least one must be filled."""

    platform: str
    token: SecretStr = SecretStr("")
    poll_seconds: float = Field(default=60, gt=0)
    backfill_days: float = Field(default=3, ge=0, le=36_500)
    silent_hours: float = Field(default=24, gt=0)

    def secret(self) -> str:
        """The token. It is looked for only now, so that a worker can share the file without it."""
        return secret_of(self.token, token_variable(self.platform), f"a {self.platform} source")

    @model_validator(mode="after")
    def _has_a_target(self) -> Self:
        if self.targets and not any(getattr(self, name) for name in self.targets):
            raise ValueError(f"it names nothing to read: set {' or '.join(self.targets)}")
        return self


def token_variable(platform: str) -> str:
    return f"ELEK_{platform.upper()}_TOKEN"


class YouTubeSettings(_Source):
    targets = ("videos", "channels", "live_chats", "searches")

    platform: Literal["youtube"]
    api_url: HttpUrl = YOUTUBE_API
    videos: tuple[str, ...] = ()
    channels: tuple[str, ...] = ()
    live_chats: tuple[str, ...] = ()
    searches: tuple[str, ...] = ()
    daily_units: int = Field(default=10_000, ge=1)
    daily_searches: int = Field(default=100, ge=1)
    live_chat_cost: int = Field(default=5, ge=1)


class TelegramSettings(_Source):
    platform: Literal["telegram"]
    api_url: HttpUrl = TELEGRAM_API
    chats: tuple[str, ...] = ()


class VkSettings(_Source):
    targets = ("communities", "walls", "searches")

    platform: Literal["vk"]
    api_url: HttpUrl = VK_API
    communities: tuple[str, ...] = ()
    walls: tuple[str, ...] = ()
    searches: tuple[str, ...] = ()
    monthly_calls: int = Field(default=10_000, ge=1)
    seconds_between_calls: float = Field(default=0.35, ge=0)


class WeiboSettings(_Source):
    targets = ("searches", "users", "posts")

    platform: Literal["weibo"]
    api_url: HttpUrl = HttpUrl("https://m.weibo.cn/")
    searches: tuple[str, ...] = ()
    users: tuple[str, ...] = ()
    posts: tuple[str, ...] = ()
    poll_seconds: float = Field(default=300, gt=0)
    seconds_between_calls: float = Field(default=6, ge=0)


PLATFORMS: dict[str, type[_Source]] = {
    "youtube": YouTubeSettings,
    "telegram": TelegramSettings,
    "vk": VkSettings,
    "weibo": WeiboSettings,
}
SourceSettings = Annotated[
    YouTubeSettings | TelegramSettings | VkSettings | WeiboSettings, Field(discriminator="platform")
]
