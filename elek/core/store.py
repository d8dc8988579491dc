"""The store: verdicts, alerts, dead letters, and sources' cursors and health, in SQLite.

Of these only an alert holds a post's text.
"""

import hashlib
import json
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any, Self

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy.dialects.sqlite import insert

from elek.core.errors import SettingsError, StoreError
from elek.core.health import Health
from elek.core.records import Alert, DeadLetter, Record, Verdict
from elek.core.settings import Settings

METADATA = sa.MetaData()


def _records(name: str) -> sa.Table:
    return sa.Table(
        name,
        METADATA,
        sa.Column("id", sa.String(32), primary_key=True),
        sa.Column("stored_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("record", sa.JSON, nullable=False),
    )


_TABLES: dict[type[Verdict | DeadLetter], sa.Table] = {
    Verdict: _records("verdicts"),
    Alert: _records("alerts"),
    DeadLetter: _records("dead_letters"),
}
_CURSORS = sa.Table(
    "cursors",
    METADATA,
    sa.Column("source", sa.Text, primary_key=True),
    sa.Column("cursor", sa.Text, nullable=False),
)
_HEALTH = sa.Table(
    "source_health",
    METADATA,
    sa.Column("source", sa.Text, primary_key=True),
    sa.Column("health", sa.Text, nullable=False),
)


def locate(settings: Settings) -> Path:
    """The SQLite file that the settings name."""
    if settings.database is None:
        return settings.home / "elek.db"
    url = settings.database.get_secret_value()
    if url == (path := url.removeprefix("sqlite:///")) or not path:
        raise SettingsError("database must be an SQLite URL, such as sqlite:////var/lib/elek.db")
    return Path(path)


class Store:
    """A `Sink` and `Cursors`. `on_alert` hears of each alert once, after it is first stored."""

    def __init__(self, path: Path, on_alert: Callable[[Alert], None] = lambda _: None) -> None:
        self.path = path
        self._on_alert = on_alert
        self._telling = threading.Lock()
        try:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.touch(mode=0o600)
        except OSError as error:
            raise StoreError(f"cannot open the store {path}: {error.strerror}") from None
        self._engine = sa.create_engine(
            sa.URL.create("sqlite", database=str(path)),
            connect_args={"timeout": 30, "isolation_level": None},
            json_serializer=partial(json.dumps, ensure_ascii=False, separators=(",", ":")),
            hide_parameters=True,
            max_overflow=-1,
        )
        sa.event.listen(self._engine, "connect", _use_write_ahead_log)
        sa.event.listen(self._engine, "begin", _begin)
        with self._transaction() as connection:
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", "elek.core:migrations")
            try:
                command.upgrade(config, "head")
            except CommandError:
                raise StoreError(f"{path} was written by a newer elek; upgrade elek") from None

    @contextmanager
    def _transaction(self) -> Iterator[sa.Connection]:
        try:
            with self._engine.begin() as connection:
                yield connection
        except sa.exc.DBAPIError as error:
            raise StoreError(f"cannot use the store {self.path}: {error.orig}") from None

    def publish(self, records: Sequence[Record]) -> None:
        now = datetime.now(UTC)
        alerts: list[Any] = []
        with self._transaction() as connection:
            for kind, table in _TABLES.items():
                by_id = {_id(record): record for record in records if type(record) is kind}
                rows = [
                    {"id": id_, "stored_at": now, "record": _fields(record)}
                    for id_, record in by_id.items()
                ]
                if rows:
                    adding = insert(table).on_conflict_do_nothing().returning(table.c.id)
                    new = set(connection.scalars(adding, rows))
                    alerts += [by_id[id_] for id_ in by_id if kind is Alert and id_ in new]
        with self._telling:
            for alert in alerts:
                self._on_alert(alert)

    def cursor(self, source: str) -> str | None:
        return self._get(_CURSORS.c.cursor, source)

    def save_cursor(self, source: str, cursor: str) -> None:
        self._set(_CURSORS.c.cursor, source, cursor)

    def health(self, source: str) -> Health | None:
        saved = self._get(_HEALTH.c.health, source)
        return Health.model_validate_json(saved) if saved else None

    def save_health(self, health: Health) -> None:
        self._set(_HEALTH.c.health, health.source, health.model_dump_json())

    def _get(self, column: Any, source: str) -> str | None:
        with self._transaction() as connection:
            value: str | None = connection.scalar(sa.select(column).filter_by(source=source))
        return value

    def _set(self, column: Any, source: str, value: str) -> None:
        saving = insert(column.table).values({"source": source, column.name: value})
        with self._transaction() as connection:
            connection.execute(saving.on_conflict_do_update(set_={column.name: value}))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._engine.dispose()


def _id(record: Verdict | DeadLetter) -> str | None:
    if isinstance(record, Verdict):
        return record.event_id
    return hashlib.sha256(record.model_dump_json().encode()).hexdigest()[:32]


def _fields(record: Verdict | DeadLetter) -> dict[str, Any]:
    # A dead letter's bytes may hold a text that nobody has flagged.
    return record.model_dump(mode="json", exclude={"record"})


def _use_write_ahead_log(connection: Any, _: object) -> None:
    connection.execute("PRAGMA journal_mode=WAL")


def _begin(connection: sa.Connection) -> None:
    # Python's driver would leave a migration's statements outside any transaction.
    connection.exec_driver_sql("BEGIN IMMEDIATE")
