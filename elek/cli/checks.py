"""What `elek doctor` tries."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial

from elek.cli.outlets import open_outlet
from elek.core.alert_settings import ActionSettings, SinkSettings
from elek.core.errors import ElekError
from elek.core.health import Health
from elek.core.kafka import Broker
from elek.core.settings import Settings
from elek.core.store import Store, outbox
from elek.models.moderator import Moderator
from elek.producers.live.feed import Finding
from elek.producers.live.reactions import ODD_FORM
from elek.producers.platforms import open_feeds
from elek.workers.cache import configured


def run(settings: Settings) -> Iterator[tuple[str, Finding]]:
    """Each part's findings. One that fails keeps no other from being tried."""
    checks = {"model": _model}
    checks |= {"Kafka": _kafka} if settings.kafka else {}
    checks |= {"Redis": redis_findings} if settings.redis else {}
    for part, check in checks.items():
        yield from _attempt(part, partial(check, settings))
    with ExitStack() as stack:
        part = "store"
        try:
            store = stack.enter_context(Store.open(settings))
            yield part, Finding(True, store.database.name)
            yield from _outlets(settings, store)
            part = "sources"
            feeds = stack.enter_context(open_feeds(settings, store))
        except ElekError as error:
            yield part, Finding(False, str(error))
            return
        if not feeds:
            yield part, Finding(True, "none is configured; `elek init` adds one")
        for feed in feeds:
            findings = _attempt(feed.name, feed.check)
            yield from findings
            if health := store.health(feed.name):
                works = all(finding.ok for _, finding in findings)
                yield feed.name, _history(health, feed.silent_hours, works=works)


def _attempt(part: str, check: Callable[[], Sequence[Finding]]) -> list[tuple[str, Finding]]:
    try:
        return [(part, finding) for finding in check()]
    except ElekError as error:
        return [(part, Finding(False, str(error)))]
    except ODD_FORM as error:
        return [(part, Finding(False, f"a reply has an unexpected form ({type(error).__name__})"))]


def _outlets(settings: Settings, store: Store) -> Iterator[tuple[str, Finding]]:
    """Nothing is sent: a trial message would page someone."""
    backlogs = outbox.backlogs(store.database)

    def check(block: SinkSettings | ActionSettings) -> list[Finding]:
        with ExitStack() as connections:
            open_outlet(block, settings, store, connections)
        backlog = backlogs.get(block.outlet, outbox.Backlog())
        mode = "a dry run; " if getattr(block, "dry_run", False) else ""
        return [Finding(backlog.ok, f"{mode}{backlog}")]

    for block in (*settings.sinks, *settings.actions):
        yield from _attempt(block.outlet, partial(check, block))


def _model(settings: Settings) -> list[Finding]:
    moderator = Moderator.load(settings=settings)
    moderator.check_health()
    return [
        Finding(True, f"{moderator.version} scores, and flags from {moderator.policy.threshold}")
    ]


def _kafka(settings: Settings) -> list[Finding]:
    Broker(settings).create_topics()
    return [
        Finding(True, f"{settings.kafka} answers, and has the topics {settings.topic_prefix}.*")
    ]


def redis_findings(settings: Settings) -> list[Finding]:
    cache = configured(settings)
    cache.put({"doctor": b"here"})
    if cache.get(["doctor"]) == [b"here"]:
        return [Finding(True, "it keeps what it is given")]
    return [Finding(False, "it keeps nothing, so scoring is slower; start it, or check its URL")]


def _history(health: Health, silent_hours: float, *, works: bool) -> Finding:
    concern = health.concern(silent_hours)
    state = concern or health
    gap = f"; its last gap: {health.last_gap}" if health.last_gap else ""
    mended = works and health.state in ("stopped", "unavailable")
    return Finding(concern is None or mended, f"when last run it was {state}{gap}")
