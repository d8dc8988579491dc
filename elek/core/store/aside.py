"""Labels that training leaves out until a person has looked at their texts again."""

from collections.abc import Iterable
from typing import NamedTuple

import sqlalchemy as sa

from elek.core.records import Label
from elek.core.store import labels
from elek.core.store.database import Database, put
from elek.core.store.tables import LABELS, SET_ASIDE


class Frozen(NamedTuple):
    histories: dict[str, list[Label]]
    """By subject, in the order in which they were first labelled."""
    last_label: int


def freeze(database: Database, most: int) -> Frozen:
    """The labels of the `most` texts that were labelled last, without those set aside."""
    subjects = sa.select(LABELS.c.subject).where(
        LABELS.c.subject.not_in(sa.select(SET_ASIDE.c.subject))
    )
    newest = subjects.group_by(LABELS.c.subject).order_by(sa.func.max(LABELS.c.number).desc())
    with database.reading() as connection:
        last = connection.scalar(sa.select(sa.func.max(LABELS.c.number))) or 0
        chosen = connection.scalars(newest.limit(most)).all()
        found = labels.histories(connection, chosen)
    return Frozen(
        {subject: found[subject] for subject in reversed(chosen) if subject in found}, last
    )


def newer(database: Database, number: int) -> int:
    """How many texts have been labelled since the label of that number."""
    counting = sa.select(sa.func.count(LABELS.c.subject.distinct())).where(LABELS.c.number > number)
    with database.reading() as connection:
        return connection.scalar(counting) or 0


def set_aside(database: Database, subjects: Iterable[str], version: str) -> None:
    with database.writing() as connection:
        put(connection, SET_ASIDE, [{"subject": each, "version": version} for each in subjects])


def count(database: Database) -> int:
    counting = sa.select(sa.func.count()).where(
        SET_ASIDE.c.subject.in_(sa.select(LABELS.c.subject))
    )
    with database.reading() as connection:
        return connection.scalar(counting) or 0
