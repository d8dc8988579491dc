"""The detector as a Faust app, with its windows in Faust's tables.

Faust is held to what it does safely. It reads raw bytes, one event at a time: its batches are
acknowledged when an agent raises, and bad JSON stalls it. Delivery is at least once, and the
detector counts distinct posts: its exactly-once mode repeats events after a crash. Its own expiry
goes by the wall clock and would empty an archive's windows, so they expire here. Its orderly stop
acknowledges the event in hand, and raises if it comes during a start. So the process ends at once,
as in a crash, and what was not committed is read again.
"""

import asyncio
import logging
import os
import tempfile
import threading
import time
from collections.abc import AsyncIterable
from contextlib import suppress
from typing import Any

import faust

from elek.core import metrics, topics, vitals
from elek.core.errors import BrokerError, InputError
from elek.core.kafka import TRENDS, Broker, KafkaSink
from elek.core.records import Alert, Verdict, parse_object
from elek.workers.trends.detector import Detector
from elek.workers.trends.windows import KEPT_FOR, Draft, State, Window

_SWEEP_SECONDS = 600
_LOOK_SECONDS = 5

log = logging.getLogger(__name__)


def _credentials(broker: Broker) -> Any:
    options = broker.options
    if "sasl_mechanism" in options:
        return faust.SASLCredentials(
            username=options["sasl_plain_username"],
            password=options["sasl_plain_password"],
            mechanism=options["sasl_mechanism"],
            ssl_context=options.get("ssl_context"),
        )
    return faust.SSLCredentials(options["ssl_context"]) if "ssl_context" in options else None


class _Trends:
    def __init__(self, broker: Broker, sink: KafkaSink, folder: str, pulse: vitals.Pulse) -> None:
        self._broker, self._pulse, self._handled = broker, pulse, 0
        self._settings, self._sink = broker.settings.trends, sink
        partitions, copies = broker.layout(Verdict)
        self.app = faust.App(
            broker.name(TRENDS.name),
            broker=[f"kafka://{address}" for address in broker.options["bootstrap_servers"]],
            broker_credentials=_credentials(broker),
            broker_session_timeout=10,
            broker_heartbeat_interval=1,
            broker_commit_interval=1,
            producer_acks=-1,
            topic_partitions=partitions,
            topic_replication_factor=copies,
            topic_disable_leader=True,
            store="memory://",
            datadir=folder,
            table_standby_replicas=0,
            stream_recovery_delay=0,
            web_enabled=False,
            # Its errors go through elek's handler, in place of its own.
            logging_config={
                "version": 1,
                "disable_existing_loggers": False,
                "root": {"level": "ERROR"},
            },
            loghandlers=logging.getLogger("elek").handlers,
        )
        self._tables = {
            size: self.app.Table(
                f"windows-{size}", extra_topic_configs={"retention.ms": str(kept * 1000)}
            )
            .tumbling(size)
            .table
            for size, kept in KEPT_FOR.items()
        }
        verdicts = self.app.topic(broker.topic(Verdict), key_type=bytes, value_serializer="raw")
        self.app.agent(verdicts, name="detect")(self._detect)
        self.app.timer(_SWEEP_SECONDS, name="sweep")(self._sweep)
        threading.Thread(target=self._watch, daemon=True).start()

    def _watch(self) -> None:
        """Faust can stop reading and not say so. This beats unless verdicts wait in vain."""
        while True:
            handled = self._handled
            time.sleep(_LOOK_SECONDS)
            try:
                lag = topics.lag(self._broker, TRENDS)
            except BrokerError:
                self._pulse.beat(ready=False)
                continue
            metrics.LAG.labels(TRENDS.name).set(lag.records)
            with suppress(faust.exceptions.ConsumerNotStarted):
                own = sum(lag.counts.get(each, 0) for each in self.app.consumer.assignment().copy())
                if lag.members and (not own or self._handled > handled):
                    self._pulse.beat()

    def _place(self, window: Window) -> tuple[Any, Any]:
        return self._tables[window.size], (window.key, (window.start, window.start + window.size))

    def _read(self, window: Window) -> State | None:
        table, key = self._place(window)
        state: State | None = table.data.get(key)
        return state

    async def _detect(self, stream: Any) -> None:
        events: AsyncIterable[Any] = stream.events()
        async for event in events:
            try:
                await self._handle(event.message)
                self._handled += 1
            except Exception as error:
                # Raising would acknowledge the event.
                log.error("stopping, so that no verdict is passed over: %s", error)
                os._exit(1)

    async def _handle(self, message: Any) -> None:
        try:
            verdict = Verdict.parse(parse_object(message.value))
        except InputError as error:
            log.warning("skipping offset %d of %s: %s", message.offset, message.topic, error)
            return
        draft = Draft(self._read)
        alerts: list[Alert] = [*Detector(draft, self._settings).observe(verdict, message.timestamp)]
        # Before the tables say that it was raised: a crash sends it again, with the same id.
        if alerts:
            await asyncio.to_thread(self._sink.publish, alerts)
        for alert in alerts:
            log.info("%s", alert.text)
        for window, state in draft.written.items():
            table, key = self._place(window)
            table[key] = state

    async def _sweep(self, *_: object) -> None:
        """In memory only: the changelogs drop their own old records."""
        for table in self._tables.values():
            for key in [k for k, state in table.data.items() if state["expires"] < time.time()]:
                del table.data[key]


class _Worker(faust.Worker):  # type: ignore[misc]
    def install_signal_handlers(self) -> None:
        """Signals are the caller's."""


def run(broker: Broker, stop: threading.Event) -> None:
    """Faust takes the main thread, and `stop` ends the process."""
    asyncio.set_event_loop(loop := asyncio.new_event_loop())
    # Faust insists on a folder, though tables in memory write nothing there.
    folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)

    def end() -> None:
        stop.wait()
        folder.cleanup()
        os._exit(0)

    threading.Thread(target=end, daemon=True).start()
    with folder, KafkaSink(broker) as sink, vitals.pulse(TRENDS.name) as pulse:
        log.info("watching %s", broker.topic(Verdict))
        logging.getLogger("elek").propagate = False
        worker = _Worker(
            _Trends(broker, sink, folder.name, pulse).app,
            loop=loop,
            loglevel="error",
            quiet=True,
            redirect_stdouts=False,
        )
        worker.spinner = None
        worker.execute_from_commandline()
