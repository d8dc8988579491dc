"""The sizes of a network, kept apart from torch so that reading a manifest is quick."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

Pooling = Literal["max", "last"]


class Shape(BaseModel):
    """The sizes that a network is built from."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    width: int
    layers: int
    heads: int
    inner: int
    positions: int
    norm_epsilon: float
    lstm: int = Field(default=256, multiple_of=16)
    dense: int = 128
    pooling: Pooling = "max"
    """Which of the LSTM's states go on: each unit's highest, or the last."""
