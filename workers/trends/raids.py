"""A raid: ten or twenty minutes in which a channel is flagged far more often than it normally is.

Each ten-minute window holds the sets of its posts. Each day holds the counts of its windows, which
of them were raids, and which still wait for enough earlier posts to say what is normal.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime

from elek.core.alert_settings import TrendSettings
from elek.core.clock import DAY, HOUR
from elek.core.records import Trend, Verdict, digest
from elek.workers.trends.windows import TEN_MINUTES, Draft, Window

LISTED_POSTS = 10

_NORMAL_DAYS = 7
_FEWEST_NORMAL_POSTS = 20
_LOWEST_SHARE = 0.1
# Standard errors between the two shares, so that a short history raises nothing by chance.
_CERTAINTY = 3.5
# Bursts that are closer than this are one raid.
_APART = HOUR


@dataclass(frozen=True)
class Raids:
    """Of one channel."""

    key: str
    draft: Draft
    settings: TrendSettings

    def _window(self, moment: float) -> Window:
        return Window.at(self.key, TEN_MINUTES, moment)

    def _day(self, moment: float) -> Window:
        return Window.at(self.key, DAY, moment)

    def _counts(self, start: int) -> list[int]:
        counts: list[int] = (
            self.draft.peek(self._day(start)).get("counts", {}).get(str(start), [0, 0])
        )
        return counts

    def _marked(self, mark: str, *moments: float) -> list[int]:
        days = dict.fromkeys(map(self._day, moments))
        return [start for day in days for start in self.draft.peek(day).get(mark, [])]

    def _mark(self, mark: str, start: int, *, on: bool) -> None:
        if (start in (marked := self._marked(mark, start))) != on:
            self.draft.edit(self._day(start))[mark] = sorted(set(marked) ^ {start})

    def observe(self, verdict: Verdict, moment: float) -> Iterator[Trend]:
        window, post = self._window(moment), digest(verdict.id)
        self.draft.include(window, "posts", post)
        if verdict.flagged:
            self.draft.include(window, "flagged", post)
            ids = self.draft.peek(window).get("ids", [])
            if len(ids) < LISTED_POSTS and verdict.id not in ids:
                self.draft.edit(window)["ids"] = [*ids, verdict.id]

        # Worked out afresh from the sets, so that it is right whichever write a crash has lost.
        before = self._counts(window.start)
        found = (self.draft.count(window, name) for name in ("posts", "flagged"))
        if (counts := list(map(max, before, found))) == before:
            return
        self.draft.edit(self._day(moment)).setdefault("counts", {})[str(window.start)] = counts
        waiting = [
            start for start in self._marked("waiting", moment, moment + DAY) if start > moment
        ]
        for start in (window.start, *waiting):
            if start not in self._marked("raids", start) and (trend := self._judge(start)):
                yield trend

    def _judge(self, start: int) -> Trend | None:
        """The window alone and with each neighbour, as a raid may straddle an edge."""
        unknown = False
        for span in ([start], [start - TEN_MINUTES, start], [start, start + TEN_MINUTES]):
            posts, flagged = map(sum, zip(*map(self._counts, span), strict=True))
            if flagged < max(self.settings.raid_posts, _LOWEST_SHARE * posts):
                continue
            # A quiet window does not become a raid by standing beside one.
            if len(span) > 1 and any(each in self._marked("raids", each) for each in span):
                continue
            usual_posts, usual_flagged = self._normal(span[0])
            if usual_posts < _FEWEST_NORMAL_POSTS:
                unknown = True
            elif self._far_above(posts, flagged, usual_posts, usual_flagged):
                return self._raise(span, posts, flagged, usual_flagged / usual_posts)
        self._mark("waiting", start, on=unknown)
        return None

    def _normal(self, before: int) -> tuple[int, int]:
        posts = flagged = 0
        for back in range(_NORMAL_DAYS + 1):
            day = self.draft.peek(self._day(before - back * DAY))
            raids = set(day.get("raids", ()))
            for start, (own_posts, own_flagged) in day.get("counts", {}).items():
                if int(start) < before and int(start) not in raids:
                    posts, flagged = posts + own_posts, flagged + own_flagged
        return posts, flagged

    def _far_above(self, posts: int, flagged: int, usual_posts: int, usual_flagged: int) -> bool:
        def odds(yes: int, total: int) -> float:
            return (yes + 0.5) / (max(total - yes, 0) + 0.5)

        pooled = min((flagged + usual_flagged) / (posts + usual_posts), 1)
        error = math.sqrt(pooled * (1 - pooled) * (1 / posts + 1 / usual_posts))
        certain = flagged / posts - usual_flagged / usual_posts > _CERTAINTY * error
        rise = odds(flagged, posts) / odds(usual_flagged, usual_posts)
        return certain and rise >= self.settings.raid_odds

    def _raise(self, span: list[int], posts: int, flagged: int, normal: float) -> Trend | None:
        earliest, latest = span[0] - _APART, span[-1] + _APART
        known = any(earliest <= at <= latest for at in self._marked("raids", earliest, latest))
        for start in span:
            self._mark("raids", start, on=True)
            self._mark("waiting", start, on=False)
        ids = [id_ for at in span for id_ in self.draft.peek(self._window(at)).get("ids", [])]
        trend = Trend(
            type="raid",
            start=datetime.fromtimestamp(span[0], UTC),
            end=datetime.fromtimestamp(span[-1] + TEN_MINUTES, UTC),
            count=flagged,
            posts=posts,
            normal=round(normal, 4),
            post_ids=ids[:LISTED_POSTS],
        )
        return None if known else trend
