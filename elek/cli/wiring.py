"""Joining sources, the inference stage and sinks into each role."""

import logging
import signal
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import TYPE_CHECKING

from elek.cli import display
from elek.core.authors import Authors
from elek.core.records import DeadLetter, Post
from elek.core.seams import Sink
from elek.core.settings import Settings
from elek.producers.pump import pump

if TYPE_CHECKING:
    from elek.core.kafka import Broker
    from elek.core.store import Store
    from elek.models.moderator import Moderator
    from elek.producers.files.source import ArchiveSource
    from elek.workers.inference import Tally

log = logging.getLogger(__name__)


def stop_on_signal() -> threading.Event:
    """SIGTERM or Ctrl-C lets the batch in hand finish. A second one does not wait."""
    stop = threading.Event()

    def handle(number: int, _: object) -> None:
        stop.set()
        signal.signal(number, signal.SIG_DFL)

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, handle)
    return stop


def load_moderator(model: str | None, settings: Settings) -> "Moderator":
    from elek.models.moderator import Moderator
    from elek.workers import cache

    return Moderator.load(model, settings=settings, cache=cache.configured(settings))


def run_locally(
    files: Sequence["ArchiveSource"], moderator: "Moderator", store: "Store", settings: Settings
) -> "Tally":
    """Files, or else the live sources, to the inference stage to the store, with no broker."""
    from elek.workers.inference import Inference

    authors, stop = Authors(settings), stop_on_signal()
    inference = Inference(moderator, authors, store)
    for source in files:
        if not pump(source, inference, authors, store, stop) and not stop.is_set():
            log.info("%s has nothing new", source.archive.name)
    if not files:
        _follow(inference, store, settings, stop)
    return inference.tally


def publish(files: Sequence["ArchiveSource"], broker: "Broker", stop: threading.Event) -> None:
    """Files, or else the live sources, to Kafka."""
    from elek.core.kafka import KafkaSink
    from elek.core.store import Store, locate

    settings = broker.settings
    with KafkaSink(broker) as sink, Store(locate(settings)) as store:
        if not files:
            _follow(sink, store, settings, stop)
        files = [
            replace(each, bound_for=f"{settings.kafka} {broker.topic(Post)}") for each in files
        ]
        for source in files:
            name = source.archive.name
            if done := source.rows_done(store.cursor(source.name)):
                log.info("%s: resuming after %d rows", name, done)
            moved = pump(source, sink, Authors(settings), store, stop)
            log.info("%s: %d posts went to %s", name, moved[Post], broker.topic(Post))
            if broken := moved[DeadLetter]:
                log.warning("%s: %d broken rows went to %s", name, broken, broker.topic(DeadLetter))
        # Only a job that was cut short resumes. One that finished is published anew when asked.
        for source in () if stop.is_set() else files:
            store.save_cursor(source.name, "")


def work(broker: "Broker", model: str | None, stop: threading.Event) -> None:
    from elek.workers.consumer import consume
    from elek.workers.inference import Inference, Tally

    moderator = load_moderator(model, broker.settings)
    authors, tally = Authors(broker.settings), Tally()
    log.info("scoring with %s", moderator.version)
    consume(broker, lambda sink: Inference(moderator, authors, sink, tally), stop)
    log.info("stopped after %s", display.summary(tally, moderator.cache_hits))


def run_with_kafka(files: Sequence["ArchiveSource"], model: str | None, settings: Settings) -> None:
    """A publisher and a worker side by side. If either fails, both stop."""
    from elek.core.kafka import Broker

    broker, stop = Broker(settings), stop_on_signal()
    broker.create_topics()
    with ThreadPoolExecutor(1) as pool:
        publishing = pool.submit(publish, files, broker, stop)
        publishing.add_done_callback(lambda done: stop.set() if done.exception() else None)
        try:
            work(broker, model, stop)
        finally:
            stop.set()
    publishing.result()


def _follow(sink: Sink, store: "Store", settings: Settings, stop: threading.Event) -> None:
    from elek.producers.live.follow import Follower, follow
    from elek.producers.platforms import open_feeds

    authors = Authors(settings)
    with open_feeds(settings.sources, store) as feeds:
        for feed, _ in feeds:
            log.info("following %s", feed.name)
        follow(
            [Follower(feed, own.silent_hours, sink, authors, store) for feed, own in feeds], stop
        )
