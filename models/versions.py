"""What the registry keeps beside each version's bundle. It names posts by hash, and has no text."""

from datetime import datetime

from pydantic import BaseModel, Field

from elek.core.clock import now


class Slice(BaseModel):
    """Some rows, as the current model and the candidate judge them."""

    rows: int
    before: float
    after: float
    too_small: bool = False


class Gain(BaseModel):
    """By how much the mean log-loss fell."""

    value: float
    low: float
    """Nine in ten paired resamples gain more than this."""


class Comparison(BaseModel):
    gain: Gain | None = None
    held_out: dict[str, Slice] = {}
    """Mean log-loss: of all the held-out labels, and by language."""
    suite: dict[str, Slice] = {}
    """The share of the behaviour suite that is judged right, by language and by behaviour."""
    best: dict[str, float] = {}
    """For each slice of the suite, the most that any of its forebears reached."""
    changes: dict[str, tuple[float, float]] = {}
    """Scores before and after, for the stored texts that moved most, by their subjects."""


class Lesson(BaseModel):
    """One labelled text, as a cycle saw it."""

    text_hash: str
    label: str
    held_out: bool


class Version(BaseModel):
    name: str
    parent: str | None = None
    """None for one that was trained elsewhere."""
    made: datetime = Field(default_factory=now)
    seconds: float = 0
    last_label: int = 0
    """The number of the store's newest label when its snapshot was taken."""
    lessons: dict[str, Lesson] = {}
    """By subject: the id of a text in its channel."""
    comparison: Comparison = Comparison()
    refusals: list[str] = []
    """Why it may not be promoted without a person."""
