"""The `[[thresholds]]` and `[[lists]]` of `elek.toml`. docs/policy.md describes each."""

from typing import Annotated, Literal

from pydantic import Field

from elek.core.records import OFFENSIVE
from elek.core.source_settings import Block, ChannelId, ShortName

MOST_WORDS = 100_000


class Threshold(Block):
    threshold: float = Field(gt=0, le=1)
    channels: tuple[ChannelId, ...] = ()
    languages: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()


class WordList(Block):
    name: ShortName
    action: Literal["allow", "block"]
    words: tuple[Annotated[str, Field(max_length=200)], ...] = Field(max_length=MOST_WORDS)
    label: str = OFFENSIVE
    channels: tuple[ChannelId, ...] = ()
