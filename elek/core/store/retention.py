"""Forgetting: what has grown old, and what a person asks to have erased."""

import math
import time
from datetime import UTC, datetime
from typing import Any, NamedTuple

import sqlalchemy as sa

from elek.core.agreement import decide
from elek.core.batches import batched
from elek.core.settings import Settings
from elek.core.store import labels
from elek.core.store.database import MOST_VALUES, Database, insert
from elek.core.store.tables import (
    ACTIONS,
    ALERTS,
    DEAD_LETTERS,
    DELIVERIES,
    EARLY_LABELS,
    FORGOTTEN,
    LABELS,
    VERDICTS,
    WINDOWS,
)


class Erased(NamedTuple):
    verdicts: int
    alerts: int
    labels: int


def _forget(connection: sa.Connection, table: sa.Table, *where: Any) -> int:
    """Delete rows, and remember their ids, so that a record that comes again is not stored."""
    ids = sa.select(table.c.id).where(*where)
    remembering = insert(connection, FORGOTTEN).from_select(["id"], ids).on_conflict_do_nothing()
    connection.execute(remembering)
    if table is ALERTS:
        connection.execute(DELIVERIES.delete().where(DELIVERIES.c.alert.in_(ids)))
    return connection.execute(table.delete().where(*where)).rowcount


def _ago(days: float) -> datetime:
    return datetime.fromtimestamp(max(time.time() - days * 86_400, 0), UTC)


def expire(database: Database, settings: Settings) -> None:
    """Texts go when they are old, unless a label on them stands."""
    old = _ago(settings.keep_text_days)
    with database.reading() as connection:
        untouched = sa.select(LABELS.c.subject).group_by(LABELS.c.subject)
        subjects = connection.scalars(
            untouched.having(sa.func.max(LABELS.c.decided) < old.timestamp())
        )
        histories = labels.histories(connection, subjects.all())
    retracted = [subject for subject, own in histories.items() if not decide(own)]
    with database.writing() as connection:
        for some in batched(retracted, MOST_VALUES):
            # A label that has come meanwhile is newer, and stays.
            _forget(
                connection, LABELS, LABELS.c.subject.in_(some), LABELS.c.decided < old.timestamp()
            )
        labelled = sa.exists().where(LABELS.c.subject == ALERTS.c.subject)
        _forget(connection, ALERTS, ALERTS.c.stored_at < old, ~labelled)
        connection.execute(EARLY_LABELS.delete().where(EARLY_LABELS.c.stored_at < old))
        connection.execute(WINDOWS.delete().where(WINDOWS.c.expires < time.time()))
        if math.isfinite(settings.keep_verdict_days):
            for table in (VERDICTS, DEAD_LETTERS):
                connection.execute(
                    table.delete().where(table.c.stored_at < _ago(settings.keep_verdict_days))
                )
    database.scrub()


def erase(database: Database, **columns: str) -> Erased:
    """Everything whose `post`, `author`, `text_hash`, `source` and `channel` are those given.

    A label on the same text that names no post goes too, as it is only a copy.
    """

    def own(table: sa.Table) -> Any:
        return sa.and_(*(table.c[name] == value for name, value in columns.items()))

    with database.writing() as connection:
        hashes = (sa.select(t.c.text_hash).where(own(t)) for t in (VERDICTS, ALERTS, LABELS))
        texts = connection.scalars(sa.union(*hashes)).all()
        gone = [own(LABELS)] + [
            LABELS.c.post.is_(None) & LABELS.c.text_hash.in_(some)
            for some in batched(texts, MOST_VALUES)
        ]
        subjects: set[str] = set()
        count = 0
        for where in gone:
            subjects.update(connection.scalars(sa.select(LABELS.c.subject).where(where)))
            count += _forget(connection, LABELS, where)
        # What was done stays on record, but not to which post.
        done = ACTIONS.c.alert.in_(sa.select(ALERTS.c.id).where(own(ALERTS)))
        connection.execute(ACTIONS.update().where(done).values(post=None))
        verdicts, alerts = (_forget(connection, table, own(table)) for table in (VERDICTS, ALERTS))
        # Others' posts of the same text go back to the queue, unless other labels remain.
        for some in batched(subjects, MOST_VALUES):
            connection.execute(
                ALERTS.update().where(ALERTS.c.subject.in_(some)).values(decision=None)
            )
        labels.settle(connection, subjects)
    database.scrub()
    return Erased(verdicts, alerts, count)


def places(database: Database, **columns: str) -> set[tuple[str | None, str | None]]:
    """The sources and channels in which `erase` would find something."""
    with database.reading() as connection:
        return {
            (source, channel)
            for table in (VERDICTS, ALERTS, LABELS)
            for source, channel in connection.execute(
                sa.select(table.c.source, table.c.channel).filter_by(**columns).distinct()
            )
        }
