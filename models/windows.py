"""Overlapping windows over normalised texts: the unit that both models and the cascade read."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

# From here up (Chinese, Japanese, Korean) a character says about as much as two letters.
FIRST_WIDE = 0x2E80
# So many characters that come again are a repetition.
_REPEAT = 16
_WIDE = re.compile(f"[{chr(FIRST_WIDE)}-\U0010ffff]")


def code_points(text: str) -> NDArray[np.uint32]:
    """The text as an array that is indexed as the string is."""
    return np.frombuffer(text.encode("utf-32-le"), dtype=np.uint32)


def widths(text: str) -> NDArray[np.int64]:
    """The room that each character takes in a window: two if it is wide, else one."""
    return 1 + (code_points(text) >= FIRST_WIDE).astype(np.int64)


def fits(text: str, width: int) -> bool:
    return len(text) * 2 <= width or (
        len(text) <= width and len(text) + len(_WIDE.findall(text)) <= width
    )


def cut(text: str, width: int) -> Iterator[tuple[int, int]]:
    """Cover the text with stretches of at most `width` that overlap by a third or more.

    Edges fall between words where a space is near.
    """
    if fits(text, width):
        yield 0, len(text)
        return
    reach = np.concatenate([[0], widths(text).cumsum()])
    slack = width // 12
    start = 0
    while reach[-1] - reach[start] > width:
        end = int(np.searchsorted(reach, reach[start] + width, side="right")) - 1
        end = _space_before(text, end, slack) or end
        yield start, end
        # The last window starts early enough to be full: a short tail has no context.
        wanted = min(reach[end] - width // 3, reach[-1] - width + 2 * slack)
        start = int(np.searchsorted(reach, wanted, side="right")) - 1
        if space := _space_before(text, start, slack):
            start = space + 1
    yield start, len(text)


def _space_before(text: str, position: int, slack: int) -> int:
    """The last space at or just before `position`, or 0."""
    return max(text.rfind(" ", max(position - slack + 2, 0), position + 1), 0)


@dataclass(frozen=True)
class Windows:
    """The windows of several texts, in order. Every text has at least one."""

    texts: list[str]
    stretches: list[tuple[int, int]]
    firsts: NDArray[np.intp]
    """For each text, the index of its first window."""

    @classmethod
    def over(cls, texts: Sequence[str], width: int) -> "Windows":
        pieces: list[str] = []
        stretches: list[tuple[int, int]] = []
        firsts = []
        for text in texts:
            firsts.append(len(pieces))
            for start, end in cut(text, width):
                pieces.append(text[start:end])
                stretches.append((start, end))
        return cls(pieces, stretches, np.array(firsts, dtype=np.intp))

    def beside(
        self, texts: Sequence[str], more: Sequence[Iterable[tuple[int, int]]]
    ) -> tuple["Windows", NDArray[np.bool_]]:
        """With further stretches of each text after its own windows, and which those are."""
        pieces: list[str] = []
        stretches: list[tuple[int, int]] = []
        added: list[bool] = []
        firsts, bounds = [], pairwise([*self.firsts.tolist(), len(self.texts)])
        for text, (first, last), further in zip(texts, bounds, map(list, more), strict=True):
            firsts.append(len(pieces))
            pieces += [*self.texts[first:last], *(text[start:end] for start, end in further)]
            stretches += [*self.stretches[first:last], *further]
            added += [False] * (last - first) + [True] * len(further)
        return Windows(pieces, stretches, np.array(firsts, np.intp)), np.array(added)

    def chances(self, texts: Sequence[str]) -> NDArray[np.float64]:
        """For each text, how many windows' worth it says. What it repeats counts once."""
        if len(self.texts) == len(texts):
            return np.ones(len(texts))
        counts = np.diff(self.firsts, append=len(self.texts)).astype(float)
        for at in np.flatnonzero(counts > 1).tolist():
            text = texts[at]
            runs = {text[start : start + _REPEAT] for start in range(len(text))}
            counts[at] = max(counts[at] * len(runs) / len(text), 1)
        return counts


def worst(abuse: NDArray[np.float32], firsts: NDArray[np.intp]) -> NDArray[np.intp]:
    """For each text, the index of its most abusive window."""
    if len(abuse) == len(firsts):
        return firsts
    owners = np.repeat(np.arange(len(firsts)), np.diff(firsts, append=len(abuse)))
    return np.lexsort((-abuse, owners))[firsts]
