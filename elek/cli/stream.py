"""The pipeline in one process (`elek run`), and in its parts."""

import logging
from typing import Annotated

import typer

from elek.cli import options
from elek.cli.crew import start_role

log = logging.getLogger(__name__)


def run(
    files: options.Files = None,
    *,
    serve: options.Serve = False,
    port: options.Port = None,
    notify: options.Notify = False,
    rate: options.Rate = None,
    text_column: options.TextColumn = None,
    encoding: options.Encoding = None,
    model: options.Model = None,
) -> None:
    """Moderate the configured sources, or else the files given, in one process.

    Alerts are stored, printed and delivered. Files are a replay: they set off no action, and reach
    the sinks only with --notify. With Kafka configured, the stages meet in its topics.
    """
    from contextlib import ExitStack
    from functools import partial

    from elek.cli import display, roles, wiring
    from elek.core.errors import SettingsError
    from elek.core.kafka import Broker, KafkaSink
    from elek.producers.files.source import ArchiveSource
    from elek.trainer.retraining.schedule import keep_retraining

    settings = start_role().override(**({} if port is None else {"port": port}))
    archives = options.archives(files, text_column, encoding, replay=True, notify=notify)
    sources = [ArchiveSource(archive, rate) for archive in archives]
    if not (sources or settings.sources or settings.kafka):
        raise SettingsError(
            "there is nothing to read: add a source with `elek init`, or give files"
        )
    if sources and settings.sinks and not notify:
        log.info("files are a replay, so their alerts go to no sink; --notify would send them")
    serve = serve or port is not None or (settings.port is not None and not sources)
    with ExitStack() as stack:
        listener = stack.enter_context(roles.listening(settings, wanted=serve))
        broker = Broker(settings) if settings.kafka else None
        watch = roles.watcher(settings, stack.enter_context(KafkaSink(broker)) if broker else None)
        store, crew = stack.enter_context(
            roles.around_store(
                settings, deliver=True, on_alert=roles.printer(settings), watch=watch
            )
        )
        judge = wiring.load_judge(model, settings, store, crew)
        if settings.trainer.enabled and not model and (listener or broker or not sources):
            crew.start(partial(keep_retraining, settings, store.database, crew.finish))
        if listener:
            roles.serve(listener, judge, store, settings, crew)
        if broker:
            crew.start(partial(wiring.publish, sources, broker, store, crew.stop))
            crew.start(partial(roles.record, broker, store, model, crew))
            wiring.work(broker, judge, crew.stop)
        else:
            summary = wiring.run_locally(sources, judge, store, settings, crew.stop)
            display.note(f"{summary}; stored in {store.database.name}")
        if listener:
            crew.stop.wait()


def fetch() -> None:
    """Publish the configured sources' posts, and presses in admin chats, to Kafka."""
    from elek.cli import wiring
    from elek.cli.crew import stop_on_signal
    from elek.core.errors import SettingsError
    from elek.core.kafka import Broker
    from elek.core.store import Store

    settings = start_role()
    if not settings.sources and not any(sink.type == "telegram" for sink in settings.sinks):
        raise SettingsError("no source is configured: add one with `elek init`")
    broker = Broker(settings)
    with Store.open(settings) as store:
        wiring.publish([], broker, store, stop_on_signal())


def replay(
    files: options.Files = None,
    *,
    notify: options.Notify = False,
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
    from elek.core.store import Store
    from elek.producers.files.source import ArchiveSource

    if not files:
        raise SettingsError("give files to publish, or - for standard input")
    archives = options.archives(files, text_column, encoding, replay=True, notify=notify)
    sources = [ArchiveSource(archive, rate) for archive in archives]
    broker = Broker(Settings.load())
    with Store.open(broker.settings) as store:
        wiring.publish(sources, broker, store, threading.Event())


def worker(
    model: options.Model = None,
    processes: Annotated[
        int, typer.Option(metavar="N", min=1, max=256, help="Run several, to keep a GPU busy.")
    ] = 1,
) -> None:
    """Score posts from Kafka, and publish verdicts and alerts."""
    from elek.cli import wiring
    from elek.cli.crew import Crew, stop_on_signal
    from elek.cli.processes import run_several
    from elek.core.kafka import Broker

    if processes > 1:
        run_several(processes, ["worker", *(["--model", model] if model else [])])
        return
    broker, stop = Broker(start_role()), stop_on_signal()
    broker.create_topics()
    with Crew(stop) as crew:
        wiring.work(broker, wiring.load_judge(model, broker.settings, crew=crew), stop)


def alerts() -> None:
    """Store the alerts, verdicts and labels that are on Kafka, and deliver alerts to the sinks.

    With no Kafka configured, it delivers what waits in the store.
    """
    from elek.cli import roles
    from elek.core import vitals
    from elek.core.kafka import Broker

    settings = start_role()
    if broker := Broker(settings) if settings.kafka else None:
        broker.create_topics()
    with roles.around_store(settings, deliver=True) as (store, crew):
        outlets = ", ".join(each.outlet for each in (*settings.sinks, *settings.actions))
        log.info("storing in %s; delivering to %s", store.database.name, outlets or "no sink")
        if broker:
            roles.record(broker, store, None, crew)
        with vitals.pulse("delivery") as pulse:
            while not crew.stop.wait(0.5):
                pulse.beat()


def trends() -> None:
    """Watch the verdicts on Kafka for raids, repeat offenders and pasted texts."""
    from elek.cli.crew import stop_on_signal
    from elek.core.errors import SettingsError
    from elek.core.kafka import Broker

    broker, stop = Broker(start_role()), stop_on_signal()
    if not broker.settings.trends.enabled:
        raise SettingsError("trends are turned off under [trends]")

    from elek.workers.trends import streaming

    streaming.run(broker, stop)
