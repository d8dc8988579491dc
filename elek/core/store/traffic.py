"""What the feed has lately been like: its stored texts, and how its scores are spread."""

import math
import time
from collections import Counter
from collections.abc import Iterable

import sqlalchemy as sa

from elek.core.records import Verdict
from elek.core.store.database import Database, add_posts
from elek.core.store.tables import ALERTS, LABELS, SCORES

DRIFTING = 0.2
"""The population stability index from which a shift is commonly called large."""

_BINS = 10
_DAY, _WEEK = 24, 7 * 24
_FEWEST_POSTS = 200


def unlabelled(database: Database, most: int) -> dict[str, str]:
    """The newest texts that nobody has judged, by subject: half of them from the random sample."""
    labelled = sa.exists().where(LABELS.c.subject == ALERTS.c.subject)
    finding = sa.select(ALERTS.c.subject, ALERTS.c.record).where(~labelled, ~ALERTS.c.ruled)
    newest = finding.order_by(ALERTS.c.stored_at.desc()).limit(most // 2)
    with database.reading() as connection:
        return {
            subject: record["text"]
            for piles in (["random"], ["flag", "unsure"])
            for subject, record in connection.execute(newest.where(ALERTS.c.pile.in_(piles)))
        }


def texts(database: Database, subjects: Iterable[str]) -> dict[str, str]:
    """Of those subjects that have neither expired nor been erased."""
    wanted = list(subjects)
    with database.reading() as connection:
        return {
            subject: record["text"]
            for table in (ALERTS, LABELS)
            for subject, record in connection.execute(
                sa.select(table.c.subject, table.c.record).where(table.c.subject.in_(wanted))
            )
        }


def count_scores(connection: sa.Connection, verdicts: Iterable[Verdict]) -> None:
    """An archive says nothing of today's feed, and is not counted."""
    scores = (each.score for each in verdicts if each.score is not None and not each.replay)
    bins = Counter(min(int(score * _BINS), _BINS - 1) for score in scores)
    hour = int(time.time() // 3600)
    add_posts(connection, SCORES, [{"hour": hour, "bin": at, "posts": n} for at, n in bins.items()])


def drift(database: Database) -> float | None:
    """The population stability index of the last day's scores against the week's before it."""
    counting = sa.select(SCORES.c.bin, sa.func.sum(SCORES.c.posts)).group_by(SCORES.c.bin)
    age = int(time.time() // 3600) - SCORES.c.hour
    shares = []
    with database.reading() as connection:
        for period in (age < _DAY, age.between(_DAY, _DAY + _WEEK - 1)):
            counts = Counter({at: int(n) for at, n in connection.execute(counting.where(period))})
            if counts.total() < _FEWEST_POSTS:
                return None
            shares.append(
                [(counts[at] + 0.5) / (counts.total() + _BINS / 2) for at in range(_BINS)]
            )
    return sum((new - old) * math.log(new / old) for new, old in zip(*shares, strict=True))
