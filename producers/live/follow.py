"""Following live sources, a thread each, so that one that fails or waits holds up no other."""

import logging
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from tenacity import (
    RetryCallState,
    Retrying,
    retry_if_exception_type,
    wait_exponential,
    wait_random,
)

from elek.core import metrics, vitals
from elek.core.authors import Authors
from elek.core.clock import now
from elek.core.errors import BrokerError, StoreError
from elek.core.health import Health, State
from elek.core.records import DeadLetter, Post, Record
from elek.core.seams import Sink
from elek.core.store import Store
from elek.producers.live.feed import GAP, Feed
from elek.producers.live.reactions import (
    ODD_FORM,
    EndedError,
    RetryError,
    SourceError,
    StopError,
    UnavailableError,
    WaitError,
)
from elek.producers.pump import pump

_REMIND_EVERY = 3600.0
# A thread that is still in a long poll after this is left behind. Its cursor has not moved.
_GRACE = 3.0

log = logging.getLogger(__name__)


class Follower:
    """Polls one feed, reacts to its errors, and keeps its health in the store."""

    def __init__(self, feed: Feed, sink: Sink, authors: Authors, store: Store) -> None:
        self._feed = feed
        self._sink = sink
        self._authors = authors
        self._store = store
        self._reminded = -_REMIND_EVERY
        self.health = store.health(feed.name) or Health(source=feed.name)

    def run(self, stop: threading.Event) -> None:
        """Until `stop` is set or the feed ends. Raises what no feed could go on after."""
        while not stop.is_set() and (pause := self.round(stop)) is not None:
            stop.wait(pause)

    def round(self, stop: threading.Event) -> float | None:
        """Poll once, with retries. Gives the seconds until the next round, or None for never."""
        retrying = Retrying(
            retry=retry_if_exception_type(RetryError),
            wait=_back_off,
            stop=lambda state: stop.is_set() or _out_of_patience(state),
            sleep=partial(_sleep, stop),
            before_sleep=lambda state: self._note("failing", str(_failure(state))),
            reraise=True,
        )
        try:
            pause = retrying(self._poll, stop)
        except WaitError as error:
            self._note("waiting", str(error))
            return error.seconds
        except SourceError as error:
            for share in self._feed.shares:
                share.leave()
            if isinstance(error, UnavailableError):
                self._note("unavailable", str(error))
                return error.seconds
            if not stop.is_set():
                self._note("ended" if isinstance(error, EndedError) else "stopped", str(error))
            return None
        if not stop.is_set():
            self._note("ok")
        return pause

    def _poll(self, stop: threading.Event) -> float:
        try:
            pump(self._feed, self, self._authors, self._store, stop)
            return self._feed.pause()
        except (BrokerError, StoreError) as error:
            raise RetryError(str(error)) from None
        except ODD_FORM as error:
            raise RetryError(f"a reply has an unexpected form ({type(error).__name__})") from None

    def publish(self, records: Sequence[Record]) -> None:
        if records:
            self._sink.publish(records)
        for record in records:
            if isinstance(record, Post):
                self.health.last_post = now()
            elif isinstance(record, DeadLetter):
                log.warning("%s: %s", self._feed.name, record.reason)
                if record.reason.startswith(GAP):
                    self.health.last_gap = record.reason.removeprefix(GAP)

    def _note(self, state: State, detail: str = "") -> None:
        health = self.health
        if (state, detail) != (health.state, health.detail) or state == "stopped":
            level = logging.INFO if state in ("ok", "waiting", "ended") else logging.WARNING
            log.log(level, "%s: %s", health.source, ": ".join(filter(None, [state, detail])))
            self._reminded = time.monotonic()
        if state != health.state:
            health.since = now()
        health.state, health.detail = state, detail
        concern = health.concern(self._feed.silent_hours)
        health.polled, health.silent = now(), state == "ok" and concern is not None
        metrics.SOURCE_HEALTHY.labels(health.source).set(concern is None)
        if concern and time.monotonic() - self._reminded >= _REMIND_EVERY:
            log.warning("%s: %s", health.source, concern)
            self._reminded = time.monotonic()
        # A store that fails has been reported as the cause by now, or will be in the next round.
        with suppress(StoreError):
            self._store.save_health(health)


def _sleep(stop: threading.Event, seconds: float) -> None:
    stop.wait(seconds)


def _failure(state: RetryCallState) -> RetryError:
    error = state.outcome and state.outcome.exception()
    assert isinstance(error, RetryError)
    return error


def _back_off(state: RetryCallState) -> float:
    first = _failure(state).first
    return (wait_exponential(first, max=max(300, 16 * first)) + wait_random(0, first))(state)


def _out_of_patience(state: RetryCallState) -> bool:
    return state.attempt_number >= (_failure(state).patience or float("inf"))


def follow(followers: Sequence[Follower], stop: threading.Event) -> None:
    """Run until `stop` is set or every source has ended. Raises if they ended by failing."""
    crashes: list[Exception] = []

    def run(follower: Follower) -> None:
        try:
            follower.run(stop)
        except Exception as error:
            crashes.append(error)
            stop.set()

    threads = [threading.Thread(target=run, args=(each,), daemon=True) for each in followers]
    for thread in threads:
        thread.start()
    with vitals.pulse("sources") as pulse:
        while any(thread.is_alive() for thread in threads) and not stop.wait(0.2):
            pulse.beat(ready=any(each.health.state in ("ok", "waiting") for each in followers))
    deadline = time.monotonic() + _GRACE
    for thread in threads:
        thread.join(max(deadline - time.monotonic(), 0))
    if crashes:
        raise crashes[0]
    if not stop.is_set() and any(each.health.state == "stopped" for each in followers):
        raise StopError("no source is left running; `elek doctor` says how to mend them")
