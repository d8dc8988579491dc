"""From a reading to a decision. It is applied to each post, and never cached."""

from dataclasses import dataclass

from elek.core.records import OFFENSIVE
from elek.models.labels import Labels


@dataclass(frozen=True)
class Policy:
    labels: Labels
    threshold: float

    def decide(self, score: float, categories: dict[str, float]) -> tuple[bool, str]:
        """Whether to flag, and the label."""
        flagged = score >= self.threshold
        top = max(categories, key=categories.__getitem__, default=OFFENSIVE)
        likelihood = categories.get(top, 0.0)
        if self.labels.exclusive:
            return flagged, top if likelihood > 1 - score else self.labels.harmless
        if not flagged:
            return False, self.labels.harmless
        # A category stands out when it is likelier than not, given that the post is abusive.
        return True, top if likelihood >= score / 2 else OFFENSIVE
