"""The review queue. A reviewer holds a few posts at a time, and nobody else is given those."""

import time
from collections.abc import Sequence
from datetime import timedelta
from typing import Annotated, Any, Literal, NamedTuple

import sqlalchemy as sa
from pydantic import BaseModel, BeforeValidator, Field

from elek.core.clock import now
from elek.core.records import Alert, Label
from elek.core.store import labels
from elek.core.store.database import Database
from elek.core.store.tables import ALERTS, LABELS, SET_ASIDE

Pile = Literal["flag", "unsure", "random"]
PILES: tuple[Pile, ...] = ("flag", "unsure", "random")
HISTORY_PAGE = 25

_HELD = 5
# An open page renews its claims, so this is how long a closed one keeps posts from others.
_CLAIM_SECONDS = 90
_CHOICES = 200
_TRENDS = 5

_Optional = Annotated[str | None, BeforeValidator(lambda value: value or None)]


class Filters(BaseModel):
    pile: Pile = "flag"
    channel: _Optional = None
    label: _Optional = None
    language: _Optional = None
    score: float = Field(default=0, ge=0, le=1)

    def narrowing(self) -> list[Any]:
        """Conditions for the posts that wait, in any pile."""
        same = self.model_dump(include={"channel", "label", "language"}, exclude_none=True)
        return [
            ALERTS.c.decision.is_(None),
            *(ALERTS.c[name] == value for name, value in same.items()),
            *([ALERTS.c.score >= self.score] if self.score else []),
        ]


class Queue(NamedTuple):
    alerts: list[Alert]
    waiting: dict[str, int]
    """By pile, with those that others hold."""
    choices: dict[str, list[str]]
    """For each filter, the values that occur."""
    trends: list[Alert]


def claim(database: Database, holder: str, filters: Filters, skipped: Sequence[str]) -> Queue:
    """The posts that `holder` already has, in the same order, then the newest that are free."""
    column, moment = ALERTS.c, time.time()
    wanted = sa.select(column.id, column.record).where(
        column.pile == filters.pile, column.id.not_in(skipped), *filters.narrowing()
    )
    mine = wanted.where(column.claimed_by == holder).order_by(column.claim_rank)
    free = wanted.where(sa.func.coalesce(column.claimed_until, 0) < moment)
    with database.writing() as connection:
        held = dict(connection.execute(mine.limit(_HELD)).all())
        newest = free.where(column.id.not_in(held)).order_by(column.stored_at.desc(), column.id)
        held |= dict(connection.execute(newest.limit(_HELD - len(held))).all())
        _release(connection, holder)
        _hold(connection, holder, list(held))
    with database.reading() as connection:
        counting = sa.select(column.pile, sa.func.count()).where(*filters.narrowing())
        waiting = dict(connection.execute(counting.group_by(column.pile)).all())
        choices = {name: _occurring(connection, name) for name in ("channel", "label", "language")}
        recent = column.pile == "trend", column.stored_at > now() - timedelta(days=1)
        trends = sa.select(column.record).where(*recent).order_by(column.stored_at.desc())
        return Queue(
            [Alert.model_validate(record) for record in held.values()],
            {pile: waiting.get(pile, 0) for pile in PILES},
            choices,
            [Alert.model_validate(each) for each in connection.scalars(trends.limit(_TRENDS))],
        )


def _occurring(connection: sa.Connection, name: str) -> list[str]:
    column = ALERTS.c[name]
    waiting = ALERTS.c.pile.in_(PILES), ALERTS.c.decision.is_(None), column.is_not(None)
    commonest = sa.select(column).where(*waiting).group_by(column).order_by(sa.func.count().desc())
    return sorted(connection.scalars(commonest.limit(_CHOICES)))


def _claim(holder: str, rank: int) -> dict[str, object]:
    return {"claimed_by": holder, "claim_rank": rank, "claimed_until": time.time() + _CLAIM_SECONDS}


def _hold(connection: sa.Connection, holder: str, ids: Sequence[str]) -> None:
    for place, id_ in enumerate(ids):
        connection.execute(ALERTS.update().filter_by(id=id_).values(_claim(holder, place)))


def _release(connection: sa.Connection, holder: str) -> None:
    freeing = {"claimed_by": None, "claimed_until": None}
    connection.execute(ALERTS.update().filter_by(claimed_by=holder).values(freeing))


def put_first(database: Database, holder: str, id_: str) -> None:
    """After an undo, the post is in front again."""
    claiming = _claim(holder, -1)
    with database.writing() as connection:
        connection.execute(ALERTS.update().filter_by(id=id_).values(claiming))


def release(database: Database, holder: str) -> None:
    with database.writing() as connection:
        _release(connection, holder)


def find(database: Database, subject: str) -> list[Label]:
    with database.reading() as connection:
        return labels.histories(connection, [subject]).get(subject, [])


def history(database: Database, page: int, *, aside: bool) -> dict[str, list[Label]]:
    """By subject, the most recently labelled first. One more than a page, if there are more."""
    latest = sa.select(LABELS.c.subject).group_by(LABELS.c.subject)
    latest = latest.where(LABELS.c.subject.in_(sa.select(SET_ASIDE.c.subject))) if aside else latest
    latest = latest.order_by(sa.func.max(LABELS.c.number).desc())
    with database.reading() as connection:
        subjects = connection.scalars(
            latest.offset(page * HISTORY_PAGE).limit(HISTORY_PAGE + 1)
        ).all()
        found = labels.histories(connection, subjects)
    return {subject: found[subject] for subject in subjects if subject in found}
