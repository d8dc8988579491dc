"""Connecting to SQLite or PostgreSQL, and all that differs between the two."""

import json
import weakref
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import filelock
import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy.dialects import postgresql, sqlite

from elek.core.errors import SettingsError, StoreError
from elek.core.extras import optional
from elek.core.records import digest
from elek.core.settings import Settings

# Both databases bound the values in one statement.
MOST_VALUES = 1000


def locate(settings: Settings) -> Path | sa.URL:
    """The SQLite file or the PostgreSQL database that the settings name."""
    if settings.database is None:
        return settings.home / "elek.db"
    url = settings.database.get_secret_value()
    if url != (path := url.removeprefix("sqlite:///")) and path:
        return Path(path)
    try:
        parsed = sa.make_url(url)
    except (sa.exc.ArgumentError, ValueError):
        parsed = None
    if parsed is None or parsed.get_backend_name() not in ("postgresql", "postgres"):
        raise SettingsError(
            "database must be a URL such as sqlite:////var/lib/elek.db or "
            "postgresql://user:password@host/elek"
        )
    return parsed.set(drivername="postgresql+psycopg")


class Database:
    """Opening it brings its tables up to date. `name` is fit to be shown."""

    def __init__(self, place: Path | sa.URL) -> None:
        self._file = place if isinstance(place, Path) else None
        options: dict[str, Any] = {
            "json_serializer": partial(json.dumps, ensure_ascii=False, separators=(",", ":")),
            "hide_parameters": True,
            "max_overflow": -1,
        }
        if isinstance(place, Path):
            self.name, self._engine = str(place), _open_sqlite(place, options)
        else:
            optional("psycopg", "postgresql")
            self.name = f"{place.database} on {place.host or 'this machine'}"
            self._engine = sa.create_engine(
                place, pool_pre_ping=True, connect_args={"connect_timeout": 10}, **options
            )
        weakref.finalize(self, self._engine.dispose)
        try:
            self._migrate()
        except BaseException:
            self.close()
            raise

    def _migrate(self) -> None:
        with self.writing() as connection:
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", "elek.core:migrations")
            try:
                command.upgrade(config, "head")
            except CommandError:
                raise StoreError(f"{self.name} was written by a newer elek; upgrade elek") from None

    @contextmanager
    def _connection(self, **options: Any) -> Iterator[sa.Connection]:
        try:
            with self._engine.connect() as connection:
                yield connection.execution_options(**options)
        except sa.exc.DBAPIError as error:
            # PostgreSQL's further lines may quote a row.
            cause = str(error.orig).partition("\n")[0]
            raise StoreError(f"cannot use the store {self.name}: {cause}") from None

    def reading(self) -> AbstractContextManager[sa.Connection]:
        """It holds up no writer."""
        return self._connection()

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        """A transaction. Writers take turns, so what one has read stays true until it ends."""
        with self._connection(writes=True) as connection, connection.begin():
            if not self._file:
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_number("writing"))))
            yield connection

    @contextmanager
    def alone(self, task: str) -> Iterator[bool]:
        """Whether no other process is at this task. A claim dies with its process."""
        if self._file:
            lock = filelock.FileLock(f"{self._file}-{digest(task)[:8]}.lock", mode=0o600)
            try:
                held = lock.acquire(blocking=False)
            except filelock.Timeout:
                yield False
                return
            with held:
                yield True
        else:
            with self._connection() as connection:
                claim = sa.select(sa.func.pg_try_advisory_xact_lock(_number(task)))
                yield bool(connection.scalar(claim))

    def scrub(self) -> None:
        """Leave no copy of deleted rows in SQLite's log."""
        if self._file:
            with self._connection() as connection:
                connection.connection.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self._engine.dispose()


def insert(connection: sa.Connection, table: sa.Table) -> postgresql.Insert | sqlite.Insert:
    """An insert that can say what to do on a conflict."""
    return (sqlite.insert if connection.dialect.name == "sqlite" else postgresql.insert)(table)


def add_posts(connection: sa.Connection, table: sa.Table, rows: list[dict[str, Any]]) -> None:
    """Insert rows, or add their `posts` to those that are there."""
    adding = insert(connection, table)
    more = {"posts": table.c.posts + adding.excluded.posts}
    if rows:
        connection.execute(
            adding.on_conflict_do_update(index_elements=table.primary_key, set_=more), rows
        )


def put(connection: sa.Connection, table: sa.Table, rows: list[dict[str, Any]]) -> None:
    """Add rows, or overwrite those with the same key."""
    if rows:
        adding, key = insert(connection, table), table.primary_key.columns
        others = {name: adding.excluded[name] for name in rows[0] if name not in key}
        connection.execute(adding.on_conflict_do_update(index_elements=key, set_=others), rows)


def _number(task: str) -> int:
    return zlib.crc32(f"elek {task}".encode()) >> 1


def _open_sqlite(path: Path, options: dict[str, Any]) -> sa.Engine:
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Only if it is missing: closing a file drops every lock that this process holds on it.
        if not path.exists():
            path.touch(mode=0o600)
    except OSError as error:
        raise StoreError(f"cannot open the store {path}: {error.strerror}") from None
    engine = sa.create_engine(
        sa.URL.create("sqlite", database=str(path)),
        connect_args={"timeout": 30, "isolation_level": None},
        **options,
    )

    @sa.event.listens_for(engine, "connect")
    def set_up(connection: Any, _: object) -> None:
        connection.execute("PRAGMA journal_mode=WAL")
        connection.execute("PRAGMA secure_delete=ON")

    @sa.event.listens_for(engine, "begin")
    def begin(connection: sa.Connection) -> None:
        # Python's driver would leave a migration's statements outside any transaction.
        writes = connection.get_execution_options().get("writes")
        connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")

    return engine
