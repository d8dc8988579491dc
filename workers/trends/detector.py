"""From verdicts to trend alerts. A verdict that comes twice counts once."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal

from elek.core.alert_settings import TrendSettings
from elek.core.clock import DAY, HOUR
from elek.core.records import Alert, Trend, Verdict, digest
from elek.core.store.rows import key_of
from elek.workers.messages import ENGLISH
from elek.workers.trends.raids import LISTED_POSTS, Raids
from elek.workers.trends.windows import Draft, Window


@dataclass(frozen=True)
class Detector:
    draft: Draft
    settings: TrendSettings

    def observe(self, verdict: Verdict, arrived: float) -> Iterator[Alert]:
        """`arrived` stands in for the time of a live post that has none of its own."""
        if verdict.score is None or (verdict.replay and not verdict.created_at):
            return
        moment = verdict.created_at.timestamp() if verdict.created_at else arrived
        # A placeholder such as 1970 or 9999 would put a whole archive into one window.
        if not DAY < moment < time.time() + DAY:
            return
        # A replay has windows of its own, so it can neither hide nor set off a live alert.
        channel = key_of(verdict.replay, verdict.source, verdict.channel)
        for trend in Raids(channel, self.draft, self.settings).observe(verdict, moment):
            yield _alert(trend, channel, verdict)
        if verdict.author is None:
            return
        if verdict.flagged:
            key, enough = key_of(channel, verdict.author), self.settings.offender_posts
            window = Window.at(key, HOUR, moment)
            if found := self._repeats(
                "repeat_offender", window, verdict.id, verdict, moment, enough
            ):
                yield _alert(found, key, verdict, author=verdict.author)
        if verdict.fingerprint:
            # People also echo a harmless greeting, so that takes twice as many.
            enough = self.settings.pasting_authors * (1 if verdict.flagged else 2)
            window = Window.at(key_of(channel, verdict.fingerprint), HOUR, moment)
            if found := self._repeats(
                "pasted_text", window, verdict.author, verdict, moment, enough
            ):
                yield _alert(found, window.key, verdict, fingerprint=verdict.fingerprint)

    def _repeats(
        self,
        kind: Literal["repeat_offender", "pasted_text"],
        window: Window,
        member: str,
        verdict: Verdict,
        moment: float,
        enough: int,
    ) -> Trend | None:
        """Once there are `enough` distinct members within an hour. It goes on while more come."""
        own, member = self.draft.peek(window), digest(member)[:12]
        if own.get("raised") or member in own.get("seen", ()):
            return None
        state = self.draft.edit(window)
        state.setdefault("seen", {})[member] = [moment, verdict.id]
        around = [self.draft.peek(window.shifted(step)) for step in (-1, 0, 1)]
        if any(each.get("raised") for each in around):
            state["raised"] = True
            return None
        seen = sorted({k: v for each in around for k, v in each.get("seen", {}).items()}.values())
        for run in (seen[at : at + enough] for at in range(len(seen) - enough + 1)):
            if run[-1][0] - run[0][0] <= HOUR:
                state["raised"] = True
                start, end = (datetime.fromtimestamp(run[at][0], UTC) for at in (0, -1))
                ids = [id_ for _, id_ in run[:LISTED_POSTS]]
                return Trend(type=kind, start=start, end=end, count=enough, post_ids=ids)
        return None


def _alert(trend: Trend, key: str, last: Verdict, **about: Any) -> Alert:
    """It has the score and the categories of the post that tipped it."""
    event_id = key_of(trend.type, key, trend.start.timestamp() // HOUR)
    kept = {"source", "channel", "replay", "notify", "score", "label", "categories", "model"}
    return Alert(
        **last.model_dump(include=kept),
        **about,
        kind="trend",
        id=f"{trend.type}:{event_id}",
        event_id=event_id,
        created_at=trend.start,
        flagged=True,
        trend=trend,
        text=ENGLISH.trend(trend),
    )
