"""Both models over the same windows: their calibrated combination, and the cascade."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from elek.models.blend import Blend
from elek.models.labels import Floats, Labels
from elek.models.windows import Windows, worst

SVM_RF = "svm-rf"
BERT_LSTM = "bert-lstm"
BOTH = "svm-rf+bert-lstm"


class Scorer(Protocol):
    """One model."""

    def logits(self, texts: Sequence[str]) -> Floats:
        """One row for each normalised window, in order, whatever else is in the call."""


class Reading(NamedTuple):
    """What the models say of one normalised text. This is what a cache keeps."""

    score: float
    categories: Sequence[float]
    scored_by: str
    start: int
    end: int
    """The most abusive window, in the normalised text."""


@dataclass(frozen=True)
class Ensemble:
    """`scorers` and `blends` are keyed by the names above. A `gate` of 0 turns the cascade off."""

    scorers: Mapping[str, Scorer]
    blends: Mapping[str, Blend]
    labels: Labels
    window: int
    gate: float

    def read(self, texts: Sequence[str]) -> list[Reading]:
        if not texts:
            return []
        windows = Windows.over(texts, self.window)
        first = SVM_RF if SVM_RF in self.scorers else BERT_LSTM
        raw = self.scorers[first].logits(windows.texts)
        logits = self.blends[first](raw)
        unsettled = np.zeros(len(raw), dtype=bool)
        if BOTH in self.blends:
            unsettled = self.labels.abuse(self.labels.probabilities(raw)) >= self.gate
            rest = [windows.texts[at] for at in np.flatnonzero(unsettled)]
            second = self.scorers[BERT_LSTM].logits(rest)
            logits[unsettled] = self.blends[BOTH](raw[unsettled], second)
        if np.isnan(logits).any():
            raise FloatingPointError("the model gave no number")

        found = self.labels.probabilities(logits)
        abuse = self.labels.abuse(found)
        chosen = worst(abuse, windows.firsts)
        categories = found[chosen, 1:]
        if not self.labels.exclusive:
            # A category may stand in any window, and cannot be likelier than abuse as such.
            categories = np.maximum.reduceat(found[:, 1:].clip(max=abuse[:, None]), windows.firsts)
        return [
            Reading(score, row, BOTH if unsettled[at] else first, *windows.stretches[at])
            for at, score, row in zip(
                chosen, _rounded(abuse[chosen]), _rounded(categories), strict=True
            )
        ]


def _rounded(values: Floats) -> Any:
    return values.astype(np.float64).round(6).tolist()
