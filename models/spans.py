"""The words of a flagged window that speak most for abuse."""

from collections.abc import Iterator
from itertools import starmap

import numpy as np
import regex

from elek.core.records import Span
from elek.models.ensemble import SVM_RF, Ensemble
from elek.models.labels import Floats
from elek.models.preparation import Preparation
from elek.models.svm_rf.model import SvmRf

# Chinese is weighed by the clause: among pairs of characters, common ones outweigh a rare insult.
_WORD = regex.compile(r"\p{Han}{1,16}|[^ ,\p{Han}]+")
# Of the weightiest word's weight.
_SHARE = 0.25


def spans(
    text: str, start: int, end: int, preparation: Preparation, ensemble: Ensemble
) -> tuple[Span, ...]:
    """In the original text, for the window from `start` to `end` of the normalised one."""
    aligned = preparation.align(text)
    places = starmap(aligned.original, _stretches(aligned.text, (start, end), ensemble))
    return tuple(Span(start=first, end=last) for first, last in places)


def _stretches(text: str, window: tuple[int, int], ensemble: Ensemble) -> Iterator[tuple[int, int]]:
    """In the normalised text, with neighbours joined. They are weighed by the SVM, which costs no
    second pass of the encoder. Where it sees nothing, or there is none, it is the whole window.
    """
    model = ensemble.scorers.get(SVM_RF)
    words = [m.span() for m in _WORD.finditer(text, *window)]
    weights: Floats = np.zeros(1, np.float32)
    if words and isinstance(model, SvmRf):
        weights = model.evidence([text[start:end] for start, end in words])
    if weights.max() <= 0:
        yield from [window] * (window[0] < window[1])
        return
    (first, last), *rest = (
        words[at] for at in np.flatnonzero(weights >= _SHARE * weights.max()).tolist()
    )
    for start, end in rest:
        if start > last + (text[last : last + 1] == " "):
            yield first, last
            first = start
        last = end
    yield first, last
