"""`elek status`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from elek.core.settings import Settings

Line = dict[str, Any]


def status(
    as_json: Annotated[bool, typer.Option("--json", help="A line of JSON for each part.")] = False,
) -> None:
    """Show lag and health. It loads no model and calls no platform. A problem gives status 1."""
    import json

    from elek.cli import display
    from elek.core.errors import ElekError
    from elek.core.settings import Settings

    settings = Settings.load()
    lines: list[Line] = []
    for part, look in {"model": _model, "Kafka": _kafka, "Redis": _redis, "store": _store}.items():
        try:
            lines += look(settings)
        except ElekError as error:
            lines.append(_line(part, False, str(error)))
    for line in lines:
        if as_json:
            typer.echo(json.dumps(line, ensure_ascii=False))
        else:
            display.show_finding(line["part"], line["ok"], line["text"])
    if not all(line["ok"] for line in lines):
        raise typer.Exit(1)


def _line(part: str, ok: bool, text: str, **figures: int) -> Line:
    return {"part": part, "ok": ok, "text": text, **figures}


def _model(settings: "Settings") -> Iterator[Line]:
    from elek.models.registry import Registry

    yield _line("model", True, Registry(settings).find(None).version)


def _kafka(settings: "Settings") -> Iterator[Line]:
    from elek.core import kafka, topics

    if not settings.kafka:
        return
    broker = kafka.Broker(settings)
    broker.create_topics()
    for group in (kafka.WORKERS, kafka.RECORDERS, kafka.TRENDS):
        lag = topics.lag(broker, group)
        behind, members = lag.records, lag.members
        # `elek run` watches for trends without that group.
        ok = bool(members) or not behind or group is kafka.TRENDS
        yield _line(
            group.name, ok, f"{members} running, {behind:,} behind", lag=behind, members=members
        )
    count = topics.lag(broker, kafka.REPLAYERS).records
    yield _line("dead letters", True, f"{count:,} since the last replay", count=count)


def _redis(settings: "Settings") -> Iterator[Line]:
    from elek.cli.checks import redis_findings

    for finding in redis_findings(settings) if settings.redis else ():
        yield _line("Redis", finding.ok, finding.text)


def _store(settings: "Settings") -> Iterator[Line]:
    from elek.core.store import Store, outbox
    from elek.core.store.overview import overview

    with Store.open(settings) as store:
        seen, backlogs = overview(store.database, 24), outbox.backlogs(store.database)
    posts, flagged = seen.total
    text = f"{store.database.name}; {posts:,} posts in 24 hours, {flagged:,} flagged"
    yield _line("store", True, text, posts=posts, flagged=flagged)
    for outlet in (each.outlet for each in (*settings.sinks, *settings.actions)):
        own = backlogs.get(outlet, outbox.Backlog())
        yield _line(outlet, own.ok, str(own), waiting=own.waiting, given_up=own.given_up)
    for health in seen.sources:
        ok = health.state not in ("failing", "unavailable", "stopped") and not health.silent
        yield _line(health.source, ok, f"{health}; last post {health.last_post:%Y-%m-%d %H:%M} UTC")
