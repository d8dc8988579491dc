"""Whether this process's loops still turn, and whether each can do its work."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from elek.core import metrics


@dataclass(eq=False)
class Pulse:
    part: str
    ready: bool = False
    missed: int = 0
    """Ticks since its last beat. Ticks, unlike time, stand still in a suspended process."""

    def beat(self, *, ready: bool = True) -> None:
        self.ready, self.missed = ready, 0
        metrics.READY.labels(self.part).set(ready)


_PULSES: set[Pulse] = set()


@contextmanager
def busy(part: str) -> Iterator[Pulse]:
    """Work that must beat, or end, before the watchdog's patience does."""
    _PULSES.add(own := Pulse(part, ready=True))
    try:
        yield own
    finally:
        _PULSES.discard(own)


@contextmanager
def pulse(part: str) -> Iterator[Pulse]:
    """A loop that is not ready until it says so. It must also beat while it waits for a server."""
    with busy(part) as own:
        own.beat(ready=False)
        yield own


def readiness() -> dict[str, bool]:
    return {each.part: each.ready for each in _PULSES.copy()}


def tick(patience: float) -> list[str]:
    """Count a tick, and name the parts that have missed more than `patience` of them."""
    pulses = _PULSES.copy()
    for each in pulses:
        each.missed += 1
    return [each.part for each in pulses if each.missed > patience]
