"""Deliveries that are waiting, and the audit record of actions on platforms."""

import random
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import sqlalchemy as sa

from elek.core.errors import DeliveryError
from elek.core.records import Alert
from elek.core.store.database import MOST_VALUES, Database
from elek.core.store.tables import ACTIONS, ALERTS, DELIVERIES

Outcome = Literal["started", "done", "dry run", "over the cap", "spared", "failed"]

_WAITS = (1, 5, 15, 60, 300, 900, 1800, 3600)
_TRIED_FOR = 3 * 86_400


class Delivery(NamedTuple):
    number: int
    alert_id: str
    alert: Alert
    decision: str | None
    """What people have said of the post by now."""
    asked_by: str | None
    made: float
    attempts: int


class Backlog(NamedTuple):
    waiting: int = 0
    given_up: int = 0
    error: str | None = None

    @property
    def ok(self) -> bool:
        return not (self.error and self.waiting)

    def __str__(self) -> str:
        counts = f"{self.waiting} waiting, {self.given_up} given up"
        return f"{counts}; {self.error}" if self.error else counts


def add(connection: sa.Connection, new: Sequence[tuple[str, str, str | None]]) -> None:
    """Each is an outlet, an alert's row and who asked."""
    common = {"made": time.time(), "due": time.time(), "attempts": 0}
    if new:
        names = "outlet", "alert", "asked_by"
        rows = [common | dict(zip(names, each, strict=True)) for each in new]
        connection.execute(DELIVERIES.insert(), rows)


def backlogs(database: Database) -> dict[str, Backlog]:
    """By outlet, for those that have any."""
    table = DELIVERIES.c
    counting = sa.select(
        table.outlet, sa.func.count(table.due), sa.func.count(), sa.func.max(table.error)
    )
    with database.reading() as connection:
        found = connection.execute(counting.group_by(table.outlet)).all()
    return {name: Backlog(waiting, total - waiting, error) for name, waiting, total, error in found}


@dataclass(frozen=True)
class Outbox:
    """One sink's or action's part of the store."""

    database: Database
    outlet: str

    def due(self) -> list[Delivery]:
        table = DELIVERIES.c
        finding = (
            sa.select(table.number, table.alert, ALERTS.c.record, ALERTS.c.decision)
            .add_columns(table.asked_by, table.made, table.attempts)
            .join(ALERTS, ALERTS.c.id == table.alert)
            .where(table.outlet == self.outlet, table.due <= time.time())
            .order_by(table.due, table.number)
            .limit(MOST_VALUES)
        )
        with self.database.reading() as connection:
            found = connection.execute(finding).all()
        return [Delivery(n, id_, Alert.model_validate(a), *rest) for n, id_, a, *rest in found]

    def waiting(self) -> int:
        counting = sa.select(sa.func.count(DELIVERIES.c.due)).filter_by(outlet=self.outlet)
        with self.database.reading() as connection:
            return connection.execute(counting).scalar_one()

    def _change(self, deliveries: Sequence[Delivery], statement: sa.Update | sa.Delete) -> None:
        numbers = [each.number for each in deliveries]
        with self.database.writing() as connection:
            connection.execute(statement.where(DELIVERIES.c.number.in_(numbers)))

    def done(self, deliveries: Sequence[Delivery]) -> None:
        self._change(deliveries, DELIVERIES.delete())

    def postpone(self, deliveries: Sequence[Delivery], until: float) -> None:
        self._change(deliveries, DELIVERIES.update().values(due=until))

    def failed(self, deliveries: Sequence[Delivery], error: DeliveryError) -> bool:
        """Whether they will be tried again."""
        attempts = min(each.attempts for each in deliveries)
        wait = _WAITS[min(attempts, len(_WAITS) - 1)] * random.uniform(0.8, 1.2)
        # One that waited out a long stop still gets its share of tries.
        spent = time.time() - max(each.made for each in deliveries) > _TRIED_FOR
        again = not (error.final or (spent and attempts >= len(_WAITS)))
        due = time.time() + max(wait, min(error.pause, _TRIED_FOR)) if again else None
        values = {"due": due, "attempts": attempts + 1, "error": str(error)}
        self._change(deliveries, DELIVERIES.update().values(values))
        return again

    def revive(self) -> None:
        """Try all that waits now: whoever restarts elek has often just mended the cause."""
        waiting = DELIVERIES.c.outlet == self.outlet, DELIVERIES.c.error.is_not(None)
        with self.database.writing() as connection:
            connection.execute(
                DELIVERIES.update()
                .where(*waiting, DELIVERIES.c.due.is_not(None))
                .values(due=DELIVERIES.c.made)
            )

    def note(self, delivery: Delivery, verb: str, outcome: Outcome) -> int:
        """Add to the audit record, and give the entry's number."""
        alert = delivery.alert
        entry: dict[str, Any] = {"at": time.time(), "outlet": self.outlet, "verb": verb}
        entry |= {"alert": delivery.alert_id, "channel": alert.channel, "post": alert.id}
        entry |= {"score": alert.score, "asked_by": delivery.asked_by, "outcome": outcome}
        with self.database.writing() as connection:
            adding = ACTIONS.insert().returning(ACTIONS.c.number)
            return int(connection.execute(adding, entry).scalar_one())

    def amend(self, number: int, outcome: Outcome, detail: str | None = None) -> None:
        with self.database.writing() as connection:
            entry = ACTIONS.update().filter_by(number=number)
            connection.execute(entry.values(outcome=outcome, detail=detail))

    def acted_on(self, seconds: float) -> set[str]:
        """The alerts whose posts it removed in that time, or would have, or may have."""
        finding = sa.select(ACTIONS.c.alert).where(
            ACTIONS.c.outlet == self.outlet,
            ACTIONS.c.at > time.time() - seconds,
            ACTIONS.c.outcome.in_(["started", "done", "dry run", "failed"]),
        )
        with self.database.reading() as connection:
            return set(connection.scalars(finding))
