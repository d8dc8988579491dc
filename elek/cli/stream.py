"""`elek run`, `elek replay` and `elek worker`: the pipeline in one process, and in its parts."""

import logging
import signal
import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING

from elek.cli import options

if TYPE_CHECKING:
    from elek.core.kafka import Broker
    from elek.core.seams import Source
    from elek.core.settings import Settings
    from elek.core.store import Store
    from elek.models.moderator import Moderator
    from elek.workers.inference import Tally

log = logging.getLogger(__name__)


def run(
    files: options.Files = None,
    *,
    rate: options.Rate = None,
    text_column: options.TextColumn = None,
    encoding: options.Encoding = None,
    model: options.Model = None,
) -> None:
    """Run the whole pipeline in one process, storing and printing alerts.

    With Kafka configured, it publishes the files and then works as `elek worker` does.
    """
    from elek.cli import display
    from elek.core.errors import SettingsError
    from elek.core.kafka import Broker
    from elek.core.settings import Settings
    from elek.core.store import Store, locate
    from elek.producers.files.source import ArchiveSource

    settings = Settings.load()
    sources = [ArchiveSource(each, rate) for each in options.archives(files, text_column, encoding)]
    if settings.kafka:
        broker, stop = Broker(settings), stop_on_signal()
        _publish(broker, sources, stop)
        _work(broker, model, stop)
        return
    if not sources:
        raise SettingsError("there is nothing to read: give files, or - for standard input")
    with Store(locate(settings), display.print_alert) as store:
        moderator = load_moderator(model, settings)
        tally = run_locally(sources, moderator, store, settings)
    display.notes.print(f"{display.summary(tally, moderator.cache_hits)}; stored in {store.path}")


def replay(
    files: options.Files = None,
    *,
    rate: options.Rate = None,
    text_column: options.TextColumn = None,
    encoding: options.Encoding = None,
) -> None:
    """Publish archives to Kafka as posts, and exit."""
    from elek.core.errors import SettingsError
    from elek.core.kafka import Broker
    from elek.core.settings import Settings
    from elek.producers.files.source import ArchiveSource

    if not files:
        raise SettingsError("give files to publish, or - for standard input")
    archives = options.archives(files, text_column, encoding, replay=True)
    sources = [ArchiveSource(archive, rate) for archive in archives]
    _publish(Broker(Settings.load()), sources, threading.Event())


def worker(model: options.Model = None) -> None:
    """Score posts from Kafka, and publish verdicts and alerts."""
    from elek.core.kafka import Broker
    from elek.core.settings import Settings

    broker, stop = Broker(Settings.load()), stop_on_signal()
    broker.create_topics()
    _work(broker, model, stop)


def stop_on_signal() -> threading.Event:
    """SIGTERM or Ctrl-C lets the batch in hand finish. A second one does not wait."""
    stop = threading.Event()

    def handle(number: int, _: object) -> None:
        stop.set()
        signal.signal(number, signal.SIG_DFL)

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, handle)
    return stop


def load_moderator(model: str | None, settings: "Settings") -> "Moderator":
    from elek.models.moderator import Moderator
    from elek.workers import cache

    return Moderator.load(model, settings=settings, cache=cache.configured(settings))


def run_locally(
    sources: Sequence["Source"], moderator: "Moderator", store: "Store", settings: "Settings"
) -> "Tally":
    """Sources to the inference stage to the store, with no broker between them."""
    from elek.core.authors import Authors
    from elek.producers.pump import pump
    from elek.workers.inference import Inference

    authors, stop = Authors(settings), stop_on_signal()
    inference = Inference(moderator, authors, store)
    for source in sources:
        if not pump(source, inference, authors, store, stop) and not stop.is_set():
            log.info("%s has nothing new", source.name)
    return inference.tally


def _publish(broker: "Broker", sources: Sequence["Source"], stop: threading.Event) -> None:
    from elek.core.authors import Authors
    from elek.core.kafka import KafkaSink
    from elek.core.records import DeadLetter, Post
    from elek.producers.pump import pump

    authors = Authors(broker.settings)
    with KafkaSink(broker) as sink:
        for source in sources:
            moved = pump(source, sink, authors, None, stop)
            for kind, noun in ((Post, "posts"), (DeadLetter, "rows that cannot be read")):
                if moved[kind] or kind is Post:
                    log.info(
                        "%s: %d %s went to %s", source.name, moved[kind], noun, broker.topic(kind)
                    )


def _work(broker: "Broker", model: str | None, stop: threading.Event) -> None:
    from elek.cli import display
    from elek.core.authors import Authors
    from elek.workers.consumer import consume
    from elek.workers.inference import Inference, Tally

    moderator = load_moderator(model, broker.settings)
    authors, tally = Authors(broker.settings), Tally()
    log.info("scoring with %s", moderator.version)
    consume(broker, lambda sink: Inference(moderator, authors, sink, tally), stop)
    log.info("stopped after %s", display.summary(tally, moderator.cache_hits))
