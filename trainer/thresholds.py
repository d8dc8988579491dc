"""A threshold for a user's own feed, as a line of `elek.toml` with its grounds in a comment."""

import math
from collections.abc import Sequence

import numpy as np

from elek.core.errors import InputError
from elek.core.estimates import Estimate, share

_STEPS = np.arange(1, 1001) / 1000
_FEWEST_ALERTS = 10


def _reaching(scores: Sequence[float]) -> list[int]:
    """For each step, how many scores it flags."""
    return list(map(int, len(scores) - np.searchsorted(np.sort(scores), _STEPS)))


def _estimate(count: int, total: int) -> Estimate:
    found = share(count, total)
    assert found
    return found


def for_alerts(scores: Sequence[float], alerts: float, posts: float) -> str:
    """The lowest that gives no more than `alerts` among `posts`."""
    if alerts >= posts:
        raise InputError(f"{alerts:g} alerts would be all of the {posts:,.0f} posts of a day")
    if len(scores) < (needed := math.ceil(_FEWEST_ALERTS * posts / alerts)):
        raise InputError(f"{len(scores):,} posts are too few for so rare an alert; give {needed:,}")
    counts = _reaching(scores)
    at = next((at for at, n in enumerate(counts) if n * posts <= alerts * len(scores)), -1)
    rate = _estimate(counts[at], len(scores))
    return (
        f"# It flags {counts[at]:,} of {len(scores):,} posts: {rate.value * posts:,.0f} alerts "
        f"a day ({rate.low * posts:,.0f} to {rate.high * posts:,.0f}), of {posts:,.0f} posts.\n"
        f"threshold = {_STEPS[at]}"
    )


def for_precision(scores: Sequence[float], abusive: Sequence[bool], precision: float) -> str:
    """The one that catches most at that precision."""
    flagged = _reaching(scores)
    caught = _reaching([score for score, true in zip(scores, abusive, strict=True) if true])
    enough = [at for at, count in enumerate(flagged) if count >= _FEWEST_ALERTS]
    if not (fitting := [at for at in enough if caught[at] >= precision * flagged[at]]):
        best = max((caught[at] / flagged[at] for at in enough), default=0)
        raise InputError(
            f"no threshold gives that precision on {_FEWEST_ALERTS} alerts or more; "
            f"the best is {best:.2f}"
        )
    # The middle of the steps that catch as much with as few false alarms.
    merit = max((caught[at], -flagged[at]) for at in fitting)
    equals = [at for at in fitting if (caught[at], -flagged[at]) == merit]
    at = equals[len(equals) // 2]
    found = _estimate(caught[at], flagged[at])
    return (
        f"# On {len(scores):,} labelled posts its precision is {found.value:.2f} "
        f"({found.low:.2f} to {found.high:.2f}), and its recall {caught[at] / sum(abusive):.2f}.\n"
        f"threshold = {_STEPS[at]}"
    )
