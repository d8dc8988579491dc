"""Keeping the ends of sentences through the normaliser, which drops punctuation.

A mark stands in the place of the space or comma that the normaliser would leave, so a marked text
has the offsets of the plain one.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

import regex

from elek.models import normalise
from elek.models.windows import fits

_MARKS = {" ": "\n", ",": "\r"}
_END = re.compile(r"[.!?;。]")
_SENTENCE = re.compile(r"[^\n\r]+")
# A word or two says too little without its neighbours.
_TOO_NARROW = 7

*_EARLIER, _SEPARATING = normalise.RULES


def _separate(match: regex.Match[str]) -> str:
    gap = _SEPARATING.rewrite(match)
    return _MARKS.get(gap, gap) if _END.search(match[0]) else gap


_RULES = (*_EARLIER, replace(_SEPARATING, rewrite=_separate))


def marked(text: str) -> str:
    """Normalised, with the marks."""
    return normalise.normalise(text, _RULES)


def plain(text: str) -> str:
    return text.replace("\n", " ").replace("\r", ",")


def within(text: str, width: int) -> Iterator[tuple[int, int]]:
    """The distinct sentences of a marked text that is wider than a window, where they are not."""
    if not fits(text, width):
        for sentence, place in {each[0]: each.span() for each in _SENTENCE.finditer(text)}.items():
            if fits(sentence, width) and not fits(sentence, _TOO_NARROW):
                yield place
