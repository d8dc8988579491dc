"""Both models over the same windows: their calibrated combination, and the cascade."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from elek.models import sentences
from elek.models.blend import Blend, Feed
from elek.models.labels import Floats, Labels
from elek.models.windows import Windows, worst

SVM_RF = "svm-rf"
BERT_LSTM = "bert-lstm"
BOTH = "svm-rf+bert-lstm"

# Under this score, a miss of 0.3 in the log-odds moves no probability by 0.02.
_CLEAR = 0.05
# From this score of SVM-RF's, a rough reading would seldom stand.
_LIKELY = 0.5
# From this score of SVM-RF's a sentence is read alone, and so much is taken off its log-odds.
_SUSPECT, _OUT_OF_CONTEXT = 0.25, 1.0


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
    feed: Feed = field(default_factory=Feed)
    rough: Callable[[Sequence[str]], Floats] | None = None
    """A faster and less exact BERT+LSTM, whose answer stands only where it is clearly harmless."""
    by_sentence: bool = False
    """In a long text, also read alone each sentence that SVM-RF suspects: others may hide it."""

    def read(self, texts: Sequence[str]) -> list[Reading]:
        """Normalised texts, with their sentences marked if `by_sentence`."""
        if not texts:
            return []
        unmarked = [sentences.plain(text) for text in texts]
        windows = Windows.over(unmarked, self.window)
        chances, alone = windows.chances(unmarked), np.zeros(len(windows.texts), bool)
        if self.by_sentence:
            windows, alone = windows.beside(
                unmarked, [sentences.within(t, self.window) for t in texts]
            )
        found, unsettled = self._probabilities(windows, alone)
        abuse = self.labels.abuse(found)
        chosen = worst(abuse, windows.firsts)
        categories = found[chosen, 1:]
        if not self.labels.exclusive:
            # A category may stand in any window, and cannot be likelier than abuse as such.
            categories = np.maximum.reduceat(found[:, 1:].clip(max=abuse[:, None]), windows.firsts)
        scores = self.feed(abuse[chosen], chances)
        categories = categories * (scores / abuse[chosen].clip(min=1e-30))[:, None]
        return [
            Reading(score, row, BOTH if unsettled[at] else self._first, *windows.stretches[at])
            for at, score, row in zip(chosen, _rounded(scores), _rounded(categories), strict=True)
        ]

    @property
    def _first(self) -> str:
        return SVM_RF if SVM_RF in self.scorers else BERT_LSTM

    def _probabilities(
        self, windows: Windows, alone: NDArray[np.bool_]
    ) -> tuple[Floats, NDArray[np.bool_]]:
        """For each window, and whether both models read it."""
        raw = self.scorers[self._first].logits(windows.texts)
        logits = self.blends[self._first](raw)
        abuse = self.labels.abuse_from
        unsettled = abuse(raw) >= np.where(alone, _SUSPECT, self.gate)
        unsettled &= BOTH in self.blends

        def reread(rows: NDArray[np.bool_], second: Callable[[Sequence[str]], Floats]) -> None:
            if texts := [windows.texts[at] for at in np.flatnonzero(rows).tolist()]:
                logits[rows] = self.blends[BOTH](raw[rows], second(texts))

        if unsettled.any():
            closely = unsettled
            if self.rough:
                roughly = unsettled & (abuse(logits) < _LIKELY)
                reread(roughly, self.rough)
                closely = unsettled & ~(roughly & (self.feed(abuse(logits)) < _CLEAR))
            reread(closely, self.scorers[BERT_LSTM].logits)
        logits[alone] -= np.where(unsettled[alone], _OUT_OF_CONTEXT, np.inf)[:, None]
        if np.isnan(logits).any():
            raise FloatingPointError("the model gave no number")
        return self.labels.probabilities(logits), unsettled


def _rounded(values: Floats) -> Any:
    return values.astype(np.float64).round(6).tolist()
