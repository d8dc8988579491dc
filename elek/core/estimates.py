"""A measured figure with its 95% interval."""

from pydantic import BaseModel


class Estimate(BaseModel):
    value: float
    low: float
    high: float


def share(count: int, total: int) -> Estimate | None:
    """With Wilson's interval, which stays honest for few cases and at 0 or 1."""
    from scipy.stats import binomtest

    if not total:
        return None
    low, high = binomtest(count, total).proportion_ci(method="wilson")
    return Estimate(value=count / total, low=low, high=high)
