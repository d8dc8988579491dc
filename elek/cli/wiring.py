"""Joining sources, the inference stage and sinks into each role."""

import logging
import threading
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from elek.cli import display
from elek.core.authors import Authors
from elek.core.records import DeadLetter, Post
from elek.core.seams import Sink
from elek.core.settings import Settings
from elek.producers.pump import pump

if TYPE_CHECKING:
    from elek.cli.crew import Crew
    from elek.core.kafka import Broker
    from elek.core.store import Database, Store
    from elek.producers.files.source import ArchiveSource
    from elek.workers.inference import Inference, Tally
    from elek.workers.judge import Judge

log = logging.getLogger(__name__)


def load_judge(
    model: str | None, settings: Settings, store: "Store | None" = None, crew: "Crew | None" = None
) -> "Judge":
    """Without a store in hand, labels are read from the configured one once it exists.

    With a crew it follows the policy and, unless `model` names one, the current version.
    """
    from elek.models.moderator import Moderator
    from elek.workers import cache
    from elek.workers.decisions import Decisions
    from elek.workers.judge import Judge
    from elek.workers.succession import Succession

    opened = store.database if store else None

    def database() -> "Database | None":
        nonlocal opened
        if not opened and (settings.database or (settings.home / "elek.db").exists()):
            from elek.core.store import Database, locate

            place = locate(settings)
            opened = None if isinstance(place, Path) and not place.exists() else Database(place)
        return opened

    if not crew:
        return Judge(
            Moderator.load(model, settings=settings, cache=cache.configured(settings)),
            Decisions(database),
        )
    succession = Succession(settings, cache.configured(settings), model)
    judge = Judge(succession.first(), Decisions(database))
    crew.start(partial(succession.follow, judge, crew.finish))
    return judge


def _inference(judge: "Judge", settings: Settings, sink: Sink, tally: "Tally") -> "Inference":
    from elek.workers.inference import Inference, Sampler

    sampler = Sampler(settings.sample_rate, settings.sample_unsure)
    return Inference(judge, Authors(settings), sink, tally, sampler)


def run_locally(
    files: Sequence["ArchiveSource"],
    judge: "Judge",
    store: "Store",
    settings: Settings,
    stop: threading.Event,
) -> str:
    """Files, or else the live sources, to the inference stage to the store. Gives a summary."""
    from elek.workers.inference import Tally

    inference = _inference(judge, settings, store, Tally())
    for source in files:
        if not pump(source, inference, inference.authors, store, stop) and not stop.is_set():
            log.info("%s has nothing new", source.archive.name)
    if not files:
        _follow(inference, store, settings, stop)
    return display.summary(inference.tally, judge.moderator.cache_hits)


def publish(
    files: Sequence["ArchiveSource"], broker: "Broker", store: "Store", stop: threading.Event
) -> None:
    """Files, or else the live sources, to Kafka."""
    from elek.core.kafka import KafkaSink

    settings = broker.settings
    with KafkaSink(broker) as sink:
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


def work(broker: "Broker", judge: "Judge", stop: threading.Event) -> None:
    from elek.workers.consumer import consume
    from elek.workers.inference import Tally

    tally = Tally()
    log.info("scoring with %s", judge.moderator.version)
    consume(broker, lambda sink: _inference(judge, broker.settings, sink, tally), stop)
    log.info("stopped after %s", display.summary(tally, judge.moderator.cache_hits))


def _follow(sink: Sink, store: "Store", settings: Settings, stop: threading.Event) -> None:
    from elek.producers.live.follow import Follower, follow
    from elek.producers.platforms import open_feeds

    authors = Authors(settings)
    with open_feeds(settings, store) as feeds:
        for feed in feeds:
            log.info("following %s", feed.name)
        follow([Follower(feed, sink, authors, store) for feed in feeds], stop)
