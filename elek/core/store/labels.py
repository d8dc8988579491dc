"""People's labels, with their whole history."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from elek.core.agreement import decide, standing
from elek.core.alert_settings import ActionSettings
from elek.core.batches import batched
from elek.core.clock import now
from elek.core.records import Alert, Label, digest
from elek.core.store import outbox, rows
from elek.core.store.database import MOST_VALUES, Database, insert
from elek.core.store.tables import ALERTS, EARLY_LABELS, FORGOTTEN, LABELS, SET_ASIDE

NO_SUCH_ALERT = "no stored alert has this event_id; if its text has expired, give the text too"
ABOUT_TEXT = {"text", "source", "channel", "id", "author"}

_IN_ORDER = LABELS.c.decided, LABELS.c.number
_COUNTING = sa.select(sa.func.count(), sa.func.coalesce(sa.func.max(LABELS.c.number), 0))


class Added(NamedTuple):
    new: int
    """How many were stored. One that says what its reviewer says already is not."""
    unknown: list[Label]
    """Those with no text, whose alert is not stored."""


def add(
    connection: sa.Connection, given: Sequence[Label], actions: Sequence[ActionSettings]
) -> Added:
    unknown, subjects = [], []
    adding = insert(connection, LABELS).on_conflict_do_nothing().returning(LABELS.c.id)
    for label in given:
        alert = _alert(connection, label.event_id)
        if alert:
            label = label.model_copy(update=alert.model_dump(include=ABOUT_TEXT))
        if label.text is None:
            unknown.append(label)
            continue
        # A clock that runs ahead must not outvote all that is said later.
        decided = min(label.created_at or now(), now())
        row: dict[str, Any] = rows.about_post(label) | {
            "id": digest(f"{label.model_dump_json()} {label.created_at or decided}"),
            "subject": rows.subject(label.source, label.channel, label.text),
            "decided": decided.timestamp(),
            "record": label.model_copy(update={"created_at": decided}).model_dump(mode="json"),
        }
        if _is_erased(connection, row["id"]):
            continue
        votes = standing(histories(connection, [row["subject"]])[row["subject"]])
        new = votes.get(label.reviewer) != label.label and connection.scalar(adding, row)
        subjects += [row["subject"]] * bool(new)
        # In the console even the same label is a second look. Importing a file again is not.
        if new or label.via == "console":
            connection.execute(SET_ASIDE.delete().filter_by(subject=row["subject"]))
        if label.remove and alert:
            id_ = rows.row_id(alert.event_id or "")
            outbox.add(
                connection, [(a.outlet, id_, label.reviewer) for a in actions if a.covers(alert)]
            )
    settle(connection, subjects)
    return Added(len(subjects), unknown)


def add_in_time(
    connection: sa.Connection,
    given: Sequence[Label],
    new_alerts: Sequence[str],
    actions: Sequence[ActionSettings],
) -> None:
    """As `add`, but a label whose alert is not stored waits for it."""
    waiting: list[Label] = []
    for some in batched(new_alerts, MOST_VALUES):
        taking = EARLY_LABELS.delete().where(EARLY_LABELS.c.alert.in_(some))
        waiting += map(
            Label.model_validate, connection.scalars(taking.returning(EARLY_LABELS.c.record))
        )
    waiting.sort(key=lambda label: label.created_at or now())
    for label in add(connection, [*waiting, *given], actions).unknown:
        dated = label.model_copy(update={"created_at": label.created_at or now()})
        row = {"id": digest(dated.model_dump_json()), "alert": rows.row_id(label.event_id or "")}
        row_of = row | {"stored_at": now(), "record": dated.model_dump(mode="json")}
        connection.execute(insert(connection, EARLY_LABELS).on_conflict_do_nothing(), row_of)


def _alert(connection: sa.Connection, event_id: str | None) -> Alert | None:
    if event_id is None:
        return None
    finding = sa.select(ALERTS.c.record).where(ALERTS.c.pile != "trend")
    record = connection.scalar(finding.where(ALERTS.c.id == rows.row_id(event_id)))
    return Alert.model_validate(record) if record else None


def _is_erased(connection: sa.Connection, id_: str) -> bool:
    return bool(connection.scalar(sa.select(FORGOTTEN).filter_by(id=id_)))


def histories(connection: sa.Connection, subjects: Iterable[str]) -> dict[str, list[Label]]:
    """For each subject that has labels, all of them, oldest first."""
    found = defaultdict(list)
    finding = sa.select(LABELS.c.subject, LABELS.c.record).order_by(*_IN_ORDER)
    for some in batched(set(subjects), MOST_VALUES):
        for subject, record in connection.execute(finding.where(LABELS.c.subject.in_(some))):
            found[subject].append(Label.model_validate(record))
    return found


def settle(connection: sa.Connection, subjects: Iterable[str]) -> None:
    """Put the decision on every alert of these texts, which takes them out of the queue."""
    decisions = [
        {"about": subject, "decision": decide(history)}
        for subject, history in histories(connection, subjects).items()
    ]
    if decisions:
        connection.execute(ALERTS.update().filter_by(subject=sa.bindparam("about")), decisions)


class Changes(NamedTuple):
    labels: list[Label]
    whole: bool
    """Whether these replace what was known, because something has been erased."""
    mark: tuple[int, int]


def since(database: Database, mark: tuple[int, int] = (0, 0)) -> Changes:
    """The labels that were stored after the last call's `mark`."""
    with database.reading() as connection:
        count, last = connection.execute(_COUNTING).one()
        if (count, last) == mark:
            return Changes([], False, mark)
        finding = sa.select(LABELS.c.record).where(LABELS.c.number <= last).order_by(*_IN_ORDER)
        records = connection.scalars(finding.where(LABELS.c.number > mark[1])).all()
        if whole := mark[0] + len(records) != count:
            records = connection.scalars(finding).all()
    return Changes([Label.model_validate(record) for record in records], whole, (count, last))
