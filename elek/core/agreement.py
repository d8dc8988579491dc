"""How far people who label the same texts agree, and what holds when they do not."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from itertools import combinations

from pydantic import BaseModel

from elek.core.records import NEUTRAL, OFFENSIVE, Label

_FEWEST_SHARED = 5
_LISTED = 20


def standing(history: Iterable[Label]) -> dict[str, str]:
    """What each reviewer now says of a text, the latest last. `history` is oldest first."""
    votes: dict[str, str] = {}
    for each in history:
        votes.pop(each.reviewer, None)
        if each.label:
            votes[each.reviewer] = each.label
    return votes


def decide(history: Iterable[Label]) -> str | None:
    """Abusive or fine by the majority of reviewers, then the category that most of them name.

    A tie goes to the latest word. None if every label has been retracted.
    """
    latest_first = list(standing(history).values())[::-1]
    if not latest_first:
        return None
    [(abusive, _)] = Counter(label != NEUTRAL for label in latest_first).most_common(1)
    named = Counter(label for label in latest_first if label not in (NEUTRAL, OFFENSIVE))
    return max(named, key=named.__getitem__, default=OFFENSIVE) if abusive else NEUTRAL


class Pair(BaseModel):
    annotators: tuple[str, str]
    texts: int
    observed: float
    """The share of those texts on which they agree."""
    kappa: float


class Agreement(BaseModel):
    annotators: int
    kappa: float
    """Cohen's, as a mean over pairs that is weighted by the texts that they share."""
    pairs: list[Pair]
    """Those that share most."""


def agreement(votes: Iterable[Mapping[str, str]]) -> Agreement | None:
    """From each text's labels by annotator. None unless two share enough texts."""
    shared = defaultdict(list)
    for own in votes:
        for first, second in combinations(sorted(own), 2):
            shared[first, second].append((own[first], own[second]))
    pairs = [pair for names, both in shared.items() if (pair := _pair(names, both))]
    if not pairs:
        return None
    return Agreement(
        annotators=len({name for pair in pairs for name in pair.annotators}),
        kappa=sum(pair.kappa * pair.texts for pair in pairs) / sum(pair.texts for pair in pairs),
        pairs=sorted(pairs, key=lambda pair: -pair.texts)[:_LISTED],
    )


def _pair(names: tuple[str, str], both: list[tuple[str, str]]) -> Pair | None:
    first, second = map(Counter, zip(*both, strict=True))
    observed = sum(one == other for one, other in both) / len(both)
    by_chance = sum(first[label] * second[label] for label in first) / len(both) ** 2
    # Two who only ever gave one and the same label have no kappa.
    if len(both) < _FEWEST_SHARED or by_chance == 1:
        return None
    kappa = (observed - by_chance) / (1 - by_chance)
    return Pair(annotators=names, texts=len(both), observed=observed, kappa=kappa)
