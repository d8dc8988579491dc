"""The words of a flagged window that speak most for abuse."""

from collections.abc import Iterator

import numpy as np
import regex

from elek.models.ensemble import SVM_RF, Ensemble, Reading
from elek.models.labels import Floats
from elek.models.svm_rf.model import SvmRf

# Chinese is weighed by the clause: among pairs of characters, common ones outweigh a rare insult.
_WORD = regex.compile(r"\p{Han}{1,16}|[^ ,\p{Han}]+")
# Of the weightiest word's weight.
_SHARE = 0.25


def stretches(text: str, reading: Reading, ensemble: Ensemble) -> Iterator[tuple[int, int]]:
    """In the normalised text, with neighbours joined. They are weighed by the SVM, which costs no
    second pass of the encoder. Where it sees nothing, or there is none, it is the whole window.
    """
    model = ensemble.scorers.get(SVM_RF)
    words = [m.span() for m in _WORD.finditer(text, reading.start, reading.end)]
    weights: Floats = np.zeros(1, np.float32)
    if words and isinstance(model, SvmRf):
        weights = model.evidence([text[start:end] for start, end in words])
    if weights.max() <= 0:
        yield from [(reading.start, reading.end)] * (reading.start < reading.end)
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
