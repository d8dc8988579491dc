"""The labels as one cycle sees them, and which of them are held out."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from sklearn.feature_extraction.text import HashingVectorizer

from elek.core.agreement import decide
from elek.core.records import NEUTRAL, Label, digest
from elek.models.language import detect
from elek.models.normalise import normalise
from elek.models.versions import Lesson

MOST_TEXTS = 20_000

_HELD_OUT = 0.25
_ALIKE = 0.7
_COMPARED = 2000
_AT_ONCE = 1000
# Signed hashing keeps cosines to within about 0.03.
_GRAMS = HashingVectorizer(analyzer="char", ngram_range=(4, 4), n_features=1024, dtype=np.float32)


@dataclass(frozen=True)
class Example:
    subject: str
    text: str
    label: str
    reviewer: str
    """Who had the last word."""
    language: str
    held_out: bool = False
    new: bool = True
    """Whether the current model has yet to meet it with this label."""

    @property
    def abusive(self) -> bool:
        return self.label != NEUTRAL

    @property
    def lesson(self) -> Lesson:
        return Lesson(text_hash=digest(self.text), label=self.label, held_out=self.held_out)


def snapshot(
    histories: Mapping[str, Sequence[Label]],
    learnt: Mapping[str, Lesson],
    sides: Mapping[str, bool],
) -> list[Example]:
    """`learnt` is the current model's lessons, and `sides` says by text hash which of the texts
    that any cycle has met were held out.

    A text counts once. One that is abusive in one channel and fine in another teaches nothing.
    """
    copies = defaultdict(list)
    for subject, history in histories.items():
        text = history[-1].text or ""
        if (label := decide(history)) and (read := normalise(text)):
            new = subject not in learnt or learnt[subject].label != label
            copies[read].append(
                Example(subject, text, label, history[-1].reviewer, detect(text), new=new)
            )
    agreed = {read: own[0] for read, own in copies.items() if len({e.abusive for e in own}) == 1}
    examples = list(agreed.values())
    held_out = _sides(list(agreed), [sides.get(digest(each.text)) for each in examples])
    return [
        replace(example, held_out=side)
        for example, side in zip(examples, held_out, strict=True)
        if side is not None
    ]


def _sides(texts: Sequence[str], known: Sequence[bool | None]) -> list[bool | None]:
    """A text keeps the side that it has had. A new one joins its near-duplicates, or else goes by
    its hash; with some on each side it is left out, as it would carry one over to the other.
    """
    sides = np.array([-1 if side is None else side for side in known], np.int8)
    fresh = np.flatnonzero(sides < 0)
    if len(fresh):
        vectors = _GRAMS.transform(f" {text[:_COMPARED]} " for text in texts).toarray()
        for some in np.array_split(fresh, len(fresh) // _AT_ONCE + 1):
            for at, near in zip(some.tolist(), vectors[some] @ vectors.T >= _ALIKE, strict=True):
                around = set(sides[near].tolist()) - {-1}
                by_hash = int(digest(texts[at])[:8], 16) < _HELD_OUT * 16**8
                sides[at] = -1 if len(around) > 1 else next(iter(around), by_hash)
    return [None if side < 0 else bool(side) for side in sides]
