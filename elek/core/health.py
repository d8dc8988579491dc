"""How a live source is doing, as it is stored for `elek doctor` and the console."""

from datetime import datetime, timedelta
from typing import Literal

from pydantic import BaseModel, Field

from elek.core.clock import now

State = Literal["ok", "waiting", "failing", "unavailable", "ended", "stopped"]

_FAILING_FOR_LONG = timedelta(minutes=15)


class Health(BaseModel):
    source: str
    state: State = "ok"
    detail: str = ""
    since: datetime = Field(default_factory=now)
    """When it entered this state."""
    last_post: datetime = Field(default_factory=now)
    """When it last gave a post, or else when it was first read."""
    last_gap: str | None = None
    polled: datetime | None = None
    """When its last round ended."""
    silent: bool = False
    """Whether it had then given no post for too long."""

    def __str__(self) -> str:
        return f"{self.state}: {self.detail}" if self.detail else self.state

    def concern(self, silent_hours: float) -> str | None:
        """What a person should know, if anything."""
        failing = self.state == "failing" and now() - self.since > _FAILING_FOR_LONG
        if failing or self.state in ("unavailable", "stopped"):
            return f"{self.state} since {self.since:%Y-%m-%d %H:%M} UTC: {self.detail}"
        if self.state != "ended" and (now() - self.last_post).total_seconds() > silent_hours * 3600:
            return f"silent since {self.last_post:%Y-%m-%d %H:%M} UTC"
        return None
