"""The counts behind the console's overview, by the posts' own time."""

import math
import time
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from elek.core.agreement import Agreement, agreement, standing
from elek.core.health import Health
from elek.core.records import NEUTRAL, OFFENSIVE
from elek.core.store import labels
from elek.core.store.database import Database
from elek.core.store.tables import ACTIONS, ALERTS, HEALTH, LABELS, TALLIES

_MOST_BARS = 48
_BAR_HOURS = (1, 2, 3, 6, 12, 24, 7 * 24)
_CHANNELS = 10
_ACTIONS = 10


class Count(NamedTuple):
    posts: int
    flagged: int

    @property
    def rate(self) -> float:
        return self.flagged / self.posts if self.posts else 0


class Reviewed(NamedTuple):
    total: int
    abusive: int


class Overview(NamedTuple):
    total: Count
    bar_hours: int
    volume: dict[int, Count]
    """By the start of each bar, in Unix seconds."""
    channels: dict[tuple[str | None, str | None], Count]
    categories: dict[str, int]
    flags: Reviewed
    """Of the model's own alerts."""
    sample: Reviewed
    """Of the random sample of unflagged posts."""
    agreement: Agreement | None
    sources: list[Health]
    actions: Sequence[Any]


def overview(database: Database, hours: int | None) -> Overview:
    """Of the last `hours`, or of all time."""
    column, last = TALLIES.c, int(time.time() // 3600)
    posts = sa.func.sum(column.posts)
    counts = posts, sa.func.sum(sa.case((column.label.is_(None), 0), else_=column.posts))
    with database.reading() as connection:
        first = (
            last - hours + 1 if hours else connection.scalar(sa.select(sa.func.min(column.hour)))
        )
        first = last if first is None else first

        def by(*groups: Any, limit: int | None = None) -> dict[Any, Count]:
            counting = sa.select(*counts, *groups).where(column.hour >= first).group_by(*groups)
            found = connection.execute(
                counting.order_by(counts[1].desc(), posts.desc()).limit(limit)
            )
            return {tuple(key): Count(int(every), int(flagged)) for every, flagged, *key in found}

        bar_hours, volume = _bars(by(column.hour), first, last)
        labelled = by(column.label)
        healths = connection.scalars(sa.select(HEALTH.c.health).order_by(HEALTH.c.source))
        sources = [Health.model_validate_json(each) for each in healths]
        actions = sa.select(ACTIONS).order_by(ACTIONS.c.number.desc()).limit(_ACTIONS)
        return Overview(
            total=Count(*(sum(each[at] for each in labelled.values()) for at in (0, 1))),
            bar_hours=bar_hours,
            volume=volume,
            channels=by(column.source, column.channel, limit=_CHANNELS),
            categories={label: count.posts for (label,), count in labelled.items() if label},
            flags=_reviewed(connection, "flag", first),
            sample=_reviewed(connection, "random", first),
            agreement=_agreement(connection),
            sources=sources,
            actions=connection.execute(actions).all(),
        )


def _bars(hourly: dict[tuple[int], Count], first: int, last: int) -> tuple[int, dict[int, Count]]:
    least = math.ceil((last - first + 1) / _MOST_BARS)
    size = next((size for size in _BAR_HOURS if size >= least), 24 * math.ceil(least / 24))
    posts: Counter[int] = Counter()
    flagged: Counter[int] = Counter()
    for (hour,), count in hourly.items():
        posts[hour // size] += count.posts
        flagged[hour // size] += count.flagged
    bars = range(first // size, last // size + 1)
    return size, {bar * size * 3600: Count(posts[bar], flagged[bar]) for bar in bars}


def _reviewed(connection: sa.Connection, pile: str, first_hour: int) -> Reviewed:
    column = ALERTS.c
    counting = sa.select(sa.func.count(), sa.func.count(sa.func.nullif(column.decision, NEUTRAL)))
    reviewed = column.pile == pile, column.decision.is_not(None), ~column.ruled
    return Reviewed(
        *connection.execute(counting.where(*reviewed, column.posted >= first_hour * 3600)).one()
    )


def _agreement(connection: sa.Connection) -> Agreement | None:
    """On abusive against fine: a button in Telegram names no category."""
    twice = sa.select(LABELS.c.subject).group_by(LABELS.c.subject).having(sa.func.count() > 1)
    histories = labels.histories(connection, connection.scalars(twice).all()).values()
    return agreement(
        {who: label if label == NEUTRAL else OFFENSIVE for who, label in standing(own).items()}
        for own in histories
    )
