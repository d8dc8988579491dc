"""Roles that run side by side in one process. If one fails, all stop."""

import signal
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from elek.core.settings import Settings


def start_role() -> "Settings":
    """The settings, with the log, the checks and the watchdog that every lasting command has."""
    from elek.cli import logs
    from elek.core.settings import Settings
    from elek.workers import monitor

    settings = Settings.load()
    logs.set_up(as_json=settings.log_format == "json")
    if settings.monitor_port:
        monitor.listen(settings, settings.monitor_port)
    monitor.watch(settings.stall_seconds)
    return settings


def stop_on_signal() -> threading.Event:
    """SIGTERM or Ctrl-C lets the batch in hand finish. A second one does not wait."""
    stop = threading.Event()

    def handle(number: int, _: object) -> None:
        stop.set()
        signal.signal(number, signal.SIG_DFL)

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, handle)
    return stop


class Crew:
    """Leaving the block sets `finish`, waits for every role, and raises the first failure.

    `stop` asks a role to end now; `finish`, to end once it has nothing left to do.
    """

    def __init__(self, stop: threading.Event) -> None:
        self.stop, self.finish = stop, threading.Event()
        self._threads: list[threading.Thread] = []
        self._failures: list[Exception] = []

    def start(self, role: Callable[[], object]) -> None:
        def run() -> None:
            try:
                role()
            except Exception as error:
                self._failures.append(error)
                self.stop.set()

        self._threads.append(threading.Thread(target=run, daemon=True))
        self._threads[-1].start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if failure:
            self.stop.set()
        self.finish.set()
        for thread in self._threads:
            thread.join()
        if self._failures and not failure:
            raise self._failures[0]
