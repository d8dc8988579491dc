"""Call budgets: kept across restarts, and spread evenly over their day or month."""

import hashlib
import threading
from collections.abc import Callable
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from elek.core import metrics
from elek.core.clock import now
from elek.core.seams import Cursors
from elek.producers.live.reactions import WaitError

Reset = Callable[[datetime], datetime]
"""From a moment to the end of its period."""


def _midnight(moment: datetime, zone: str) -> datetime:
    return moment.astimezone(ZoneInfo(zone)).replace(hour=0, minute=0, second=0, microsecond=0)


def daily(zone: str) -> Reset:
    return lambda moment: _midnight(moment, zone) + timedelta(days=1)


def monthly(zone: str) -> Reset:
    return lambda moment: (_midnight(moment, zone).replace(day=28) + timedelta(days=4)).replace(
        day=1
    )


class Budget:
    """What one credential may spend in a period. Its sources each take a `Share`."""

    def __init__(self, what: str, token: str, limit: int, reset: Reset, saved: Cursors) -> None:
        self._what = what
        self._name = f"budget:{what}:{hashlib.sha256(token.encode()).hexdigest()[:12]}"
        self._limit = limit
        self._reset = reset
        self._saved = saved
        self._lock = threading.Lock()
        self.shares: set[Share] = set()

    def left(self) -> tuple[int, float]:
        """What is unspent, and the seconds until the period ends."""
        end = self._reset(now())
        period, _, spent = (self._saved.cursor(self._name) or "").partition(" ")
        unspent = self._limit - (int(spent) if period == end.isoformat() else 0)
        metrics.QUOTA_LEFT.labels(self._name.removeprefix("budget:")).set(unspent / self._limit)
        return unspent, end.timestamp() - now().timestamp()

    def spend(self, cost: int) -> None:
        """Count a call before it is made: refused calls cost too."""
        with self._lock:
            unspent, _ = self.left()
            if cost > unspent:
                raise self._wait()
            self._save(self._limit - unspent + cost)

    def exhaust(self) -> WaitError:
        """The platform says that nothing is left, perhaps because another program spent it."""
        with self._lock:
            self._save(self._limit)
        return self._wait()

    def _save(self, spent: int) -> None:
        self._saved.save_cursor(self._name, f"{self._reset(now()).isoformat()} {spent}")

    def _wait(self) -> WaitError:
        reason = f"the {self._what} are spent until {self._reset(now()):%Y-%m-%d %H:%M %Z}"
        return WaitError(reason, self.left()[1] + 1)


class Share:
    """One source's use of a budget. It counts as a sharer once a round of polling spends some."""

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self._round = 0
        self._last_round = 1

    def spend(self, cost: int = 1) -> None:
        self.budget.spend(cost)
        self._round += cost

    def pause(self) -> float:
        """End a round, and give the wait at which all sharers' rounds last until the reset."""
        if self._round:
            self.budget.shares.add(self)
        # The cheaper of two rounds, so that one backfill does not put off the next poll by hours.
        cost = min(self._round, self._last_round)
        self._round, self._last_round = 0, self._round or self._last_round
        unspent, seconds = self.budget.left()
        return min(seconds * cost * len(self.budget.shares) / max(unspent, 1), seconds)

    def leave(self) -> None:
        self.budget.shares.discard(self)
