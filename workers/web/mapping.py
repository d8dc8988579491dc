"""From elek's categories to the coarser names of other services."""

from collections.abc import Sequence

from elek.core.records import OFFENSIVE, Verdict

ANY_ABUSE = (OFFENSIVE,)
GROUP_ATTACKS = ("discrimination", "racism", "sexism")


def likelihood(verdict: Verdict, categories: Sequence[str]) -> float | None:
    """That of the likeliest of them. None if the model has none of them, or gave no score."""
    known = verdict.categories | {OFFENSIVE: verdict.score}
    return max((p for name in categories if (p := known.get(name)) is not None), default=None)
