"""The parts of a post that are shown to a person, wherever that is."""

import re
from collections.abc import Iterator

from elek.core.records import Verdict

_LINK = re.compile(r"https?://[^\s\x00-\x1f]+", re.IGNORECASE)
_LEAD = 80


def link(url: str | None) -> str | None:
    """Any producer chooses the url, so only a web address becomes a link."""
    return url if url and _LINK.fullmatch(url) else None


def excerpt(text: str, verdict: Verdict, most: int) -> str:
    """A long text is shown from just before where the abuse is."""
    first = verdict.spans[0].start if verdict.spans else 0
    start = max(min(first - min(most // 4, _LEAD), len(text) - most), 0)
    return "…" * (start > 0) + text[start : start + most] + "…" * (start + most < len(text))


def pieces(text: str, verdict: Verdict) -> Iterator[tuple[str, bool]]:
    """The whole text in order, and whether each piece is in a span."""
    done = 0
    for span in sorted(verdict.spans, key=lambda each: each.start):
        if span.end > (start := max(span.start, done)):
            yield text[done:start], False
            yield text[start : span.end], True
            done = span.end
    yield text[done:], False
