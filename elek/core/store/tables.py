"""The tables. Records are kept whole as JSON; the columns beside them are for finding them.

Times are Unix seconds, except `stored_at`.
"""

from typing import Any

import sqlalchemy as sa

METADATA = sa.MetaData()


class _Name(sa.TypeDecorator[str]):
    """Text that others chose. PostgreSQL refuses a NUL in it, though not in JSON."""

    impl = sa.Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: sa.Dialect) -> str | None:
        return value and value.replace("\0", "\ufffd")


_Hash = sa.String(32)
_Serial = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def _records(name: str, *more: Any) -> sa.Table:
    return sa.Table(
        name,
        METADATA,
        sa.Column("id", _Hash, primary_key=True),
        sa.Column("stored_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("record", sa.JSON, nullable=False),
        *more,
    )


def _about_post() -> list[sa.Column[str]]:
    return [sa.Column(name, _Name) for name in ("source", "channel", "post", "author", "text_hash")]


VERDICTS = _records("verdicts", *_about_post())
DEAD_LETTERS = _records("dead_letters")
ALERTS = _records(
    "alerts",
    *_about_post(),
    # "flag", "trend", or why it was sampled: "random" or "unsure".
    sa.Column("pile", sa.Text),
    sa.Column("posted", sa.Double),
    sa.Column("label", _Name),
    sa.Column("language", _Name),
    sa.Column("score", sa.Double),
    sa.Column("ruled", sa.Boolean),
    # The text in its channel, which is what a label is about.
    sa.Column("subject", _Hash, index=True),
    sa.Column("decision", _Name),
    sa.Column("claimed_by", _Hash, index=True),
    sa.Column("claim_rank", sa.Integer),
    sa.Column("claimed_until", sa.Double),
    sa.Index("ix_alerts_waiting", "pile", "decision", "stored_at"),
)
LABELS = sa.Table(
    "labels",
    METADATA,
    sa.Column("number", _Serial, primary_key=True),
    sa.Column("id", _Hash, nullable=False, unique=True),
    sa.Column("subject", _Hash, nullable=False, index=True),
    sa.Column("decided", sa.Double, nullable=False),
    sa.Column("record", sa.JSON, nullable=False),
    *_about_post(),
    sqlite_autoincrement=True,
)
# Labels with no text, whose alert has not come yet: topics do not keep in step with each other.
EARLY_LABELS = _records("early_labels", sa.Column("alert", _Hash, nullable=False, index=True))
# Events whose text is gone. A repeat of one is not stored again.
FORGOTTEN = sa.Table("forgotten", METADATA, sa.Column("id", _Hash, primary_key=True))
TALLIES = sa.Table(
    "tallies",
    METADATA,
    sa.Column("id", _Hash, primary_key=True),
    sa.Column("hour", sa.BigInteger, nullable=False, index=True),
    sa.Column("source", _Name),
    sa.Column("channel", _Name),
    # Null for posts that were not flagged.
    sa.Column("label", _Name),
    sa.Column("posts", sa.BigInteger, nullable=False),
)
SCORES = sa.Table(
    "score_counts",
    METADATA,
    sa.Column("hour", sa.BigInteger, primary_key=True),
    sa.Column("bin", sa.Integer, primary_key=True),
    sa.Column("posts", sa.BigInteger, nullable=False),
)
SET_ASIDE = sa.Table(
    "set_aside",
    METADATA,
    sa.Column("subject", _Hash, primary_key=True),
    # The candidate that was refused for it.
    sa.Column("version", sa.Text, nullable=False),
)
DELIVERIES = sa.Table(
    "deliveries",
    METADATA,
    sa.Column("number", _Serial, primary_key=True),
    sa.Column("outlet", sa.Text, nullable=False),
    sa.Column("alert", _Hash, nullable=False, index=True),
    # For an action, the reviewer who asked for it.
    sa.Column("asked_by", _Name),
    sa.Column("made", sa.Double, nullable=False),
    # Null once it has been given up.
    sa.Column("due", sa.Double),
    sa.Column("attempts", sa.Integer, nullable=False),
    sa.Column("error", _Name),
    sa.Index("ix_deliveries_due", "outlet", "due"),
    sqlite_autoincrement=True,
)
ACTIONS = sa.Table(
    "actions",
    METADATA,
    sa.Column("number", _Serial, primary_key=True),
    sa.Column("at", sa.Double, nullable=False, index=True),
    sa.Column("outlet", sa.Text, nullable=False),
    sa.Column("verb", sa.Text, nullable=False),
    sa.Column("alert", _Hash, nullable=False),
    sa.Column("channel", _Name),
    sa.Column("post", _Name),
    sa.Column("score", sa.Double),
    sa.Column("asked_by", _Name),
    sa.Column("outcome", sa.Text, nullable=False),
    sa.Column("detail", _Name),
)
WINDOWS = sa.Table(
    "trend_windows",
    METADATA,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("expires", sa.Double, nullable=False),
    sa.Column("state", sa.JSON, nullable=False),
)
CURSORS = sa.Table(
    "cursors",
    METADATA,
    sa.Column("source", sa.Text, primary_key=True),
    sa.Column("cursor", sa.Text, nullable=False),
)
HEALTH = sa.Table(
    "source_health",
    METADATA,
    sa.Column("source", sa.Text, primary_key=True),
    sa.Column("health", sa.Text, nullable=False),
)
