"""`elek run`, `fetch`, `replay` and `worker`: the pipeline in one process, and in its parts."""

from elek.cli import options


def run(
    files: options.Files = None,
    *,
    rate: options.Rate = None,
    text_column: options.TextColumn = None,
    encoding: options.Encoding = None,
    model: options.Model = None,
) -> None:
    """Moderate the configured sources, or else the files given, in one process.

    Alerts are stored and printed. With Kafka configured, the stages meet in its topics instead.
    """
    from elek.cli import display, wiring
    from elek.core.errors import SettingsError
    from elek.core.settings import Settings
    from elek.core.store import Store, locate
    from elek.producers.files.source import ArchiveSource

    settings = Settings.load()
    sources = [ArchiveSource(each, rate) for each in options.archives(files, text_column, encoding)]
    if settings.kafka:
        wiring.run_with_kafka(sources, model, settings)
        return
    if not sources and not settings.sources:
        raise SettingsError(
            "there is nothing to read: add a source with `elek init`, or give files"
        )
    with Store(locate(settings), display.print_alert) as store:
        moderator = wiring.load_moderator(model, settings)
        tally = wiring.run_locally(sources, moderator, store, settings)
    display.notes.print(f"{display.summary(tally, moderator.cache_hits)}; stored in {store.path}")


def fetch() -> None:
    """Publish the configured sources' posts to Kafka."""
    from elek.cli import wiring
    from elek.core.errors import SettingsError
    from elek.core.kafka import Broker
    from elek.core.settings import Settings

    settings = Settings.load()
    if not settings.sources:
        raise SettingsError("no source is configured: add one with `elek init`")
    wiring.publish([], Broker(settings), wiring.stop_on_signal())


def replay(
    files: options.Files = None,
    *,
    rate: options.Rate = None,
    text_column: options.TextColumn = None,
    encoding: options.Encoding = None,
) -> None:
    """Publish archives to Kafka as posts, and exit. A replay that was cut short resumes."""
    import threading

    from elek.cli import wiring
    from elek.core.errors import SettingsError
    from elek.core.kafka import Broker
    from elek.core.settings import Settings
    from elek.producers.files.source import ArchiveSource

    if not files:
        raise SettingsError("give files to publish, or - for standard input")
    archives = options.archives(files, text_column, encoding, replay=True)
    sources = [ArchiveSource(archive, rate) for archive in archives]
    wiring.publish(sources, Broker(Settings.load()), threading.Event())


def worker(model: options.Model = None) -> None:
    """Score posts from Kafka, and publish verdicts and alerts."""
    from elek.cli import wiring
    from elek.core.kafka import Broker
    from elek.core.settings import Settings

    broker, stop = Broker(Settings.load()), wiring.stop_on_signal()
    broker.create_topics()
    wiring.work(broker, model, stop)
