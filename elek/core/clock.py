"""The time, and its units in seconds."""

from datetime import UTC, datetime

HOUR, DAY = 3600, 86_400


def now() -> datetime:
    return datetime.now(UTC)
