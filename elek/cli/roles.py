"""The roles around the store: recording, delivering, forgetting and serving."""

import logging
import socket
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import TYPE_CHECKING

import sqlalchemy as sa

from elek.cli import display, logs
from elek.cli.crew import Crew, stop_on_signal
from elek.cli.outlets import open_couriers
from elek.core.authors import Authors
from elek.core.errors import StoreError
from elek.core.keys import ServerKeys, key_file
from elek.core.records import Alert, Verdict
from elek.core.seams import Sink
from elek.core.settings import Settings
from elek.core.store import Store, outbox, retention
from elek.core.store.store import Watch
from elek.workers.delivery.files import STANDARD_OUTPUT
from elek.workers.trends import stored

if TYPE_CHECKING:
    from elek.core.kafka import Broker
    from elek.workers.judge import Judge

_EXPIRE_EVERY = 3600

log = logging.getLogger(__name__)


@contextmanager
def around_store(
    settings: Settings, *, deliver: bool, **listeners: object
) -> Iterator[tuple[Store, Crew]]:
    """The store, with old texts expiring. At the block's end, what is due is still delivered."""
    with Store.open(settings, **listeners) as store, ExitStack() as connections:
        couriers = open_couriers(settings, store, connections) if deliver else []
        with Crew(stop_on_signal()) as crew:
            crew.start(partial(_expire, store, settings, crew))
            for courier in couriers:
                crew.start(partial(courier.run, crew.stop, crew.finish))
            yield store, crew
        for outlet, backlog in outbox.backlogs(store.database).items() if deliver else ():
            if backlog.waiting:
                log.warning("%s: %d alerts wait for the next start", outlet, backlog.waiting)


def _expire(store: Store, settings: Settings, crew: Crew) -> None:
    while True:
        try:
            retention.expire(store.database, settings)
        except StoreError as error:
            log.warning("old texts have not been deleted: %s", error)
        if crew.finish.wait(_EXPIRE_EVERY):
            return


def printer(settings: Settings) -> Callable[[Alert], None]:
    """A sink on standard output takes the place of printing, for what may reach sinks."""
    has_sink = any(getattr(sink, "path", None) == STANDARD_OUTPUT for sink in settings.sinks)

    def show(alert: Alert) -> None:
        if not has_sink or (alert.replay and not alert.notify):
            display.print_alert(alert)

    return show


def watcher(settings: Settings, topics: Sink | None = None) -> Watch:
    """Trends from the store's own windows. With Kafka they also go to the topic of alerts."""

    def watch(connection: sa.Connection, verdicts: Sequence[Verdict]) -> list[Alert]:
        alerts = stored.watch(settings.trends, connection, verdicts)
        if alerts and topics:
            topics.publish(alerts)
        return alerts

    return watch


def record(broker: "Broker", store: Store, model: str | None, crew: Crew) -> None:
    """Alerts, verdicts and labels from their topics into the store."""
    from elek.core.kafka import RECORDERS
    from elek.models.registry import Registry
    from elek.workers.consumer import consume
    from elek.workers.recorder import Recorder

    labels = Registry(broker.settings).labels(model)
    consume(
        broker, partial(Recorder, store, Authors(broker.settings), labels), crew.stop, RECORDERS
    )


@contextmanager
def listening(settings: Settings, *, wanted: bool = True) -> Iterator[socket.socket | None]:
    """A generated token is shown when it is made, and later only to a terminal: logs travel."""
    if not wanted:
        yield None
        return
    from elek.workers.web import server

    first = not key_file(settings, "token").exists()
    with server.listening(settings) as listener:
        if not (settings.token or logs.are_json()) and (first or sys.stderr.isatty()):
            link = f"{server.address(listener)}/login#key={ServerKeys.of(settings).full}"
            display.notes.print(f"Sign in with the token in this link: {link}")
        yield listener


def serve(
    listener: socket.socket, judge: "Judge", store: Store, settings: Settings, crew: Crew
) -> None:
    from elek.workers.web import server
    from elek.workers.web.backend import Backend

    crew.start(partial(server.serve, Backend(settings, judge, store), listener, crew.stop))
    log.info("the console and the API are at %s", server.address(listener))
