"""The detector's memory: plain JSON under a key and a tumbling window of the posts' own time.

A window is forgotten some time after it was last *written*, never because of its own age, so the
order and speed at which an archive arrives do not matter.
"""

import bisect
import copy
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from elek.core.clock import DAY, HOUR

TEN_MINUTES = 600
KEPT_FOR = {TEN_MINUTES: 3 * HOUR, HOUR: 3 * HOUR, DAY: 9 * DAY}

_EXACT = 256
_HASH_RANGE = 16**12

State = dict[str, Any]


class Window(NamedTuple):
    key: str
    size: int
    start: int

    @classmethod
    def at(cls, key: str, size: int, moment: float) -> "Window":
        return cls(key, size, int(moment // size) * size)

    def shifted(self, steps: int) -> "Window":
        return self._replace(start=self.start + steps * self.size)


class Draft:
    """Changes on top of stored windows. The caller stores `written` once the alerts are safe."""

    def __init__(self, read: Callable[[Window], State | None]) -> None:
        self._read = read
        self._seen: dict[Window, State] = {}
        self.written: dict[Window, State] = {}

    def peek(self, window: Window) -> State:
        """Not to be changed."""
        if window not in self._seen:
            self._seen[window] = self._read(window) or {}
        return self._seen[window]

    def edit(self, window: Window) -> State:
        if window not in self.written:
            state = {name: copy.copy(value) for name, value in self.peek(window).items()}
            state["expires"] = int(time.time()) + KEPT_FOR[window.size]
            self._seen[window] = self.written[window] = state
        return self.written[window]

    def include(self, window: Window, name: str, hashed: str) -> None:
        """Add to a set that keeps only its lowest hashes. Adding one twice changes nothing."""
        lowest, member = self.peek(window).get(name, []), int(hashed[:12], 16)
        place = bisect.bisect_left(lowest, member)
        if place < _EXACT and lowest[place : place + 1] != [member]:
            self.edit(window)[name] = [*lowest[:place], member, *lowest[place:]][:_EXACT]

    def count(self, window: Window, name: str) -> int:
        """The set's size: exact up to 255, and with a standard error of 6% above."""
        lowest = self.peek(window).get(name, [])
        if len(lowest) < _EXACT:
            return len(lowest)
        return max(_EXACT, int((_EXACT - 1) * _HASH_RANGE / lowest[-1]))
