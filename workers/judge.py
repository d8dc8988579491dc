"""Verdicts as the roles give them: the current model's, unless people have decided on that text."""

from collections.abc import Sequence
from dataclasses import dataclass, field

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
        return list(self.decisions.overrule(items, self.moderator.moderate(items)))
