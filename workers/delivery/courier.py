"""The one loop of read, send, confirm and take out of the outbox."""

import logging
import threading
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, Protocol

from elek.core import metrics, vitals
from elek.core.errors import DeliveryError, StoreError
from elek.core.store.outbox import Delivery, Outbox

_IDLE = 0.25
_LONGEST_REST = 60.0

log = logging.getLogger(__name__)


class Parcel(NamedTuple):
    """Deliveries that leave together, and how long the outlet must rest after them."""

    deliveries: Sequence[Delivery]
    send: Callable[[], None]
    rest: float = 0


class Outlet(Protocol):
    """A sink or an action."""

    def pack(self, due: Sequence[Delivery]) -> Iterable[Parcel]:
        """Each parcel is sent before the next is asked for. What is left out is offered again."""


class Courier:
    """A crash between sending and confirming sends that parcel again, and never skips one.

    Of several processes with one store, only one at a time serves an outlet.
    """

    def __init__(self, outbox: Outbox, outlet: Outlet) -> None:
        self._outbox, self._outlet = outbox, outlet
        self._failures, self._revived = 0, False

    def run(self, stop: threading.Event, finish: threading.Event) -> None:
        """Until `stop`. After `finish`, only until nothing is due or something fails."""
        while not stop.is_set():
            last = finish.is_set()
            rest = self.round(stop)
            if last and (rest is None or self._failures):
                return
            # A rest after a failure may be days long, and must not keep a finished job waiting.
            waking = finish if self._failures else stop
            waking.wait(min(_IDLE if rest is None else rest, threading.TIMEOUT_MAX))
            if self._failures and finish.is_set():
                return

    def round(self, stop: threading.Event) -> float | None:
        """Send what is due. Gives the seconds to rest, or None if there was nothing."""
        outbox, rest = self._outbox, None
        try:
            if not self._revived:
                outbox.revive()
                self._revived = True
            with outbox.database.alone(outbox.outlet) as ours:
                due = outbox.due() if ours else []
                metrics.WAITING.labels(outbox.outlet).set(
                    waiting := outbox.waiting() if ours else 0
                )
                for parcel in self._outlet.pack(due) if due else ():
                    # It rests for long between parcels, so only sending can be seen to stall.
                    with vitals.busy(outbox.outlet):
                        rest = self._send(parcel)
                    if rest or stop.is_set():
                        break
        except StoreError as error:
            return self._failed(str(error))
        if not waiting:
            self._failures = 0
        return rest

    def _send(self, parcel: Parcel) -> float:
        try:
            parcel.send()
        except DeliveryError as error:
            again = self._outbox.failed(parcel.deliveries, error)
            self._count(parcel, "failed" if again else "given_up")
            if again:
                return max(self._failed(f"{error}; trying again"), error.pause)
            log.error("%s: %s; given up", self._outbox.outlet, error)
            return 0
        self._outbox.done(parcel.deliveries)
        self._count(parcel, "done")
        if self._failures:
            log.info("%s works again", self._outbox.outlet)
        self._failures = 0
        return parcel.rest

    def _count(self, parcel: Parcel, outcome: str) -> None:
        metrics.DELIVERIES.labels(self._outbox.outlet, outcome).inc(len(parcel.deliveries))

    def _failed(self, reason: str) -> float:
        self._failures += 1
        # The first, second, fourth and so on, or a long outage would fill the log.
        if self._failures.bit_count() == 1:
            log.warning("%s: %s", self._outbox.outlet, reason)
        return min(0.25 * 2.0 ** min(self._failures, 16), _LONGEST_REST)
