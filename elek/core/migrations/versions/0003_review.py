"""Labels, the outbox, actions, trends and tallies, and columns for finding verdicts and alerts."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

_HASH = sa.String(32)
_SERIAL = sa.BigInteger().with_variant(sa.Integer, "sqlite")
_ABOUT_POST: dict[str, Any] = dict.fromkeys(
    ("source", "channel", "post", "author", "text_hash"), sa.Text
)
_ALERTS: dict[str, Any] = _ABOUT_POST | {
    **dict.fromkeys(("pile", "label", "language", "decision"), sa.Text),
    **dict.fromkeys(("posted", "score", "claimed_until"), sa.Double),
    **dict.fromkeys(("subject", "claimed_by"), _HASH),
    "claim_rank": sa.Integer,
    "ruled": sa.Boolean,
}


def _create(name: str, required: dict[str, Any], others: dict[str, Any], **options: Any) -> Any:
    """The first column is the key."""
    key = next(iter(required))
    return op.create_table(
        name,
        *(sa.Column(n, kind, primary_key=n == key, nullable=False) for n, kind in required.items()),
        *(sa.Column(n, kind) for n, kind in others.items()),
        *([sa.UniqueConstraint("id")] if name == "labels" else []),
        **options,
    )


def upgrade() -> None:
    for table, columns in {"verdicts": _ABOUT_POST, "alerts": _ALERTS}.items():
        for name, kind in columns.items():
            op.add_column(table, sa.Column(name, kind))
    _create(
        "labels",
        {"number": _SERIAL, "id": _HASH, "subject": _HASH}
        | {"decided": sa.Double, "record": sa.JSON},
        _ABOUT_POST,
        sqlite_autoincrement=True,
    )
    _create(
        "early_labels",
        {"id": _HASH, "stored_at": sa.DateTime(timezone=True), "record": sa.JSON, "alert": _HASH},
        {},
    )
    _create("forgotten", {"id": _HASH}, {})
    tallies = _create(
        "tallies",
        {"id": _HASH, "hour": sa.BigInteger, "posts": sa.BigInteger},
        dict.fromkeys(("source", "channel", "label"), sa.Text),
    )
    _create(
        "deliveries",
        {"number": _SERIAL, "outlet": sa.Text, "alert": _HASH}
        | {"made": sa.Double, "attempts": sa.Integer},
        {"asked_by": sa.Text, "due": sa.Double, "error": sa.Text},
        sqlite_autoincrement=True,
    )
    _create(
        "actions",
        {"number": _SERIAL, "at": sa.Double, "alert": _HASH}
        | dict.fromkeys(("outlet", "verb", "outcome"), sa.Text),
        {"score": sa.Double} | dict.fromkeys(("channel", "post", "asked_by", "detail"), sa.Text),
    )
    _create("trend_windows", {"id": sa.Text, "expires": sa.Double, "state": sa.JSON}, {})
    for table, column in (
        ("alerts", "subject"),
        ("alerts", "claimed_by"),
        ("labels", "subject"),
        ("early_labels", "alert"),
        ("tallies", "hour"),
        ("deliveries", "alert"),
        ("actions", "at"),
    ):
        op.create_index(f"ix_{table}_{column}", table, [column])
    op.create_index("ix_alerts_waiting", "alerts", ["pile", "decision", "stored_at"])
    op.create_index("ix_deliveries_due", "deliveries", ["outlet", "due"])

    counts: Counter[tuple[Any, ...]] = Counter()
    for record, posted in _fill("verdicts", _ABOUT_POST):
        if record.get("score") is not None:
            label = record["label"] if record["flagged"] else None
            counts[int(posted // 3600), record["source"], record["channel"], label] += 1
    for _ in _fill("alerts", _ALERTS):
        pass
    names = "hour", "source", "channel", "label"
    op.bulk_insert(
        tallies,
        [
            {"id": _digest(key), "posts": posts, **dict(zip(names, key, strict=True))}
            for key, posts in counts.items()
        ],
    )


def _digest(parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


def _fill(name: str, added: dict[str, Any]) -> Iterator[tuple[dict[str, Any], float]]:
    """Set the new columns from each record, and give the record with its post's time."""
    old: list[Any] = [
        sa.column("id"),
        sa.column("stored_at", sa.DateTime),
        sa.column("record", sa.JSON),
    ]
    table = sa.table(name, *old, *(sa.column(n, kind) for n, kind in added.items()))
    after, connection = "", op.get_bind()
    page = sa.select(*old).order_by(table.c.id).limit(5000)
    while rows := connection.execute(page.where(table.c.id > after)).all():
        changes = []
        for after, stored_at, record in rows:
            posted = stored_at.replace(tzinfo=stored_at.tzinfo or UTC)
            if record["created_at"]:
                posted = min(posted, datetime.fromisoformat(record["created_at"]))
            values = record | {"post": record["id"], "pile": "flag", "ruled": False}
            values["posted"] = posted.timestamp()
            values["subject"] = _digest([record[key] for key in ("source", "channel", "text_hash")])
            changes.append({"key": after} | {column: values.get(column) for column in added})
            yield record, posted.timestamp()
        connection.execute(table.update().where(table.c.id == sa.bindparam("key")), changes)
