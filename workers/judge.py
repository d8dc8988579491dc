"""Verdicts as the roles give them: the current model's, unless people have decided on that text."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from elek.core import metrics
from elek.core.records import Post, Verdict
from elek.models.moderator import Moderator
from elek.workers.decisions import Decisions


@dataclass
class Judge:
    """`moderator` may be replaced at any moment. A batch is scored wholly by one."""

    moderator: Moderator
    decisions: Decisions = field(default_factory=Decisions)

    def moderate(self, items: Sequence[Post | Verdict]) -> list[Verdict]:
        """As `Moderator.moderate`, for one batch."""
        with metrics.BATCH_SECONDS.time():
            verdicts = list(self.decisions.overrule(items, self.moderator.moderate(items)))
        metrics.BATCH_POSTS.observe(len(items))
        for labels, count in Counter(map(_kind, verdicts)).items():
            metrics.VERDICTS.labels(*labels).inc(count)
        return verdicts


def _kind(verdict: Verdict) -> tuple[str, str]:
    outcome = "error" if verdict.error else "flagged" if verdict.flagged else "clean"
    return outcome, verdict.scored_by or ""
