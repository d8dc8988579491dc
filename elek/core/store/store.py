"""Taking records in. Whatever follows from a record is written in the same transaction."""

import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, Self, TypeVar

import sqlalchemy as sa

from elek.core.alert_settings import ActionSettings, SinkSettings
from elek.core.batches import batched
from elek.core.clock import now
from elek.core.health import Health
from elek.core.records import Alert, DeadLetter, Label, Record, Verdict
from elek.core.settings import Settings
from elek.core.store import labels, outbox, rows, traffic
from elek.core.store.database import MOST_VALUES, Database, add_posts, insert, locate, put
from elek.core.store.tables import (
    ALERTS,
    CURSORS,
    DEAD_LETTERS,
    FORGOTTEN,
    HEALTH,
    TALLIES,
    VERDICTS,
)

_Stored = TypeVar("_Stored", Verdict, Alert, DeadLetter)
Watch = Callable[[sa.Connection, Sequence[Verdict]], Sequence[Alert]]


class Store:
    """A `Sink` and `Cursors`.

    A new alert goes into the outbox of each sink and action that takes it. `on_alert` hears of it
    once, after it is stored, unless it is a sample. `watch` may raise alerts from new verdicts.
    """

    def __init__(
        self,
        place: Path | sa.URL,
        on_alert: Callable[[Alert], None] = lambda _: None,
        sinks: Sequence[SinkSettings] = (),
        actions: Sequence[ActionSettings] = (),
        watch: Watch = lambda *_: (),
    ) -> None:
        self.database = Database(place)
        self._on_alert = on_alert
        self._sinks, self._actions, self._watch = sinks, actions, watch
        self._telling = threading.Lock()

    @classmethod
    def open(cls, settings: Settings, **listeners: Any) -> Self:
        return cls(locate(settings), sinks=settings.sinks, actions=settings.actions, **listeners)

    def publish(self, records: Sequence[Record]) -> None:
        for batch in batched(records, MOST_VALUES):
            moment = now()
            with self.database.writing() as connection:
                verdicts = _add(connection, VERDICTS, _of(Verdict, batch), moment)
                _tally(connection, verdicts, moment)
                traffic.count_scores(connection, verdicts.values())
                # Trends first, so that the admin chat hears of a raid before its posts.
                alerts = [*self._watch(connection, list(verdicts.values())), *_of(Alert, batch)]
                new = self._add_alerts(connection, alerts, moment)
                given = [record for record in batch if isinstance(record, Label)]
                labels.add_in_time(connection, given, list(new), self._actions)
                _add(connection, DEAD_LETTERS, _of(DeadLetter, batch), moment)
            with self._telling:
                for alert in new.values():
                    if alert.kind != "sample":
                        self._on_alert(alert)

    def _add_alerts(
        self, connection: sa.Connection, given: list[Alert], moment: datetime
    ) -> dict[str, Alert]:
        # Another model or threshold may flag what was once only sampled.
        flags = [rows.row_id(each.event_id or "") for each in given if each.kind == "flag"]
        if flags:
            sampled = ALERTS.c.pile.in_(["random", "unsure"])
            connection.execute(ALERTS.delete().where(ALERTS.c.id.in_(flags), sampled))
        _drop_silent_replays(connection, given)
        alerts = _add(connection, ALERTS, sorted(given, key=lambda a: a.kind == "sample"), moment)
        labels.settle(
            connection, [rows.subject(a.source, a.channel, a.text) for a in alerts.values()]
        )
        outlets = (*self._sinks, *self._actions)
        outbox.add(
            connection,
            [
                (each.outlet, id_, None)
                for id_, a in alerts.items()
                for each in outlets
                if each.takes(a)
            ],
        )
        return alerts

    def label(self, given: Sequence[Label]) -> labels.Added:
        """All or none: a label whose alert is not stored is given back, and does not wait."""
        with self.database.writing() as connection:
            added = labels.add(connection, given, self._actions)
            if added.unknown:
                connection.rollback()
        return added

    def dead_letters(self) -> Iterator[DeadLetter]:
        """Oldest first."""
        finding = sa.select(DEAD_LETTERS.c.record).order_by(DEAD_LETTERS.c.stored_at)
        with self.database.reading() as connection:
            yield from map(DeadLetter.model_validate, connection.scalars(finding))

    def cursor(self, source: str) -> str | None:
        return self._get(CURSORS.c.cursor, source)

    def save_cursor(self, source: str, cursor: str) -> None:
        self._set(CURSORS.c.cursor, source, cursor)

    def health(self, source: str) -> Health | None:
        saved = self._get(HEALTH.c.health, source)
        return Health.model_validate_json(saved) if saved else None

    def save_health(self, health: Health) -> None:
        self._set(HEALTH.c.health, health.source, health.model_dump_json())

    def _get(self, column: Any, source: str) -> str | None:
        with self.database.reading() as connection:
            value: str | None = connection.scalar(sa.select(column).filter_by(source=source))
        return value

    def _set(self, column: Any, source: str, value: str) -> None:
        with self.database.writing() as connection:
            put(connection, column.table, [{"source": source, column.name: value}])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.database.close()


def _drop_silent_replays(connection: sa.Connection, given: Sequence[Alert]) -> None:
    """Those that now come again to be told of, unless someone has already decided on them."""
    told = (a for a in given if a.kind == "flag" and (a.notify or not a.replay))
    if ids := [rows.row_id(each.event_id or "") for each in told]:
        record = ALERTS.c.record
        silent = record["replay"].as_boolean(), record["notify"].as_boolean().is_not(True)
        undecided = ALERTS.c.decision.is_(None)
        connection.execute(ALERTS.delete().where(ALERTS.c.id.in_(ids), undecided, *silent))


def _of(kind: type[_Stored], records: Sequence[Record]) -> list[_Stored]:
    return [record for record in records if isinstance(record, kind) and type(record) is kind]


def _add(
    connection: sa.Connection, table: sa.Table, records: Sequence[_Stored], moment: datetime
) -> dict[str, _Stored]:
    """Gives those that are new, by their ids."""
    by_id: dict[str, tuple[_Stored, dict[str, Any]]] = {}
    for record in records:
        row = rows.row(record, moment)
        by_id.setdefault(row["id"], (record, row))
    if by_id:
        for gone in connection.scalars(sa.select(FORGOTTEN).where(FORGOTTEN.c.id.in_(by_id))):
            del by_id[gone]
    if not by_id:
        return {}
    adding = insert(connection, table).on_conflict_do_nothing().returning(table.c.id)
    new = set(connection.scalars(adding, [row for _, row in by_id.values()]))
    return {id_: record for id_, (record, _) in by_id.items() if id_ in new}


def _tally(connection: sa.Connection, verdicts: dict[str, Verdict], moment: datetime) -> None:
    counts = Counter(
        (int(rows.posted(v, moment) // 3600), v.source, v.channel, v.label if v.flagged else None)
        for v in verdicts.values()
        if v.score is not None
    )
    names = "hour", "source", "channel", "label"
    tallies = [
        {"id": rows.key_of(*key), "posts": posts, **dict(zip(names, key, strict=True))}
        for key, posts in counts.items()
    ]
    add_posts(connection, TALLIES, tallies)
