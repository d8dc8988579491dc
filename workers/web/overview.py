"""The console's overview, and its box to try a text."""

from datetime import timedelta
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Request
from fastapi.responses import Response

from elek.core.clock import now
from elek.core.estimates import Estimate, share
from elek.core.health import Health
from elek.core.records import numbered
from elek.core.store import outbox
from elek.core.store.overview import Overview, overview
from elek.workers.web.backend import Back
from elek.workers.web.pages import render
from elek.workers.web.sessions import Reviewer

router = APIRouter(include_in_schema=False)

Period = Literal["day", "week", "month", "all"]

_HOURS: dict[Period, int | None] = {"day": 24, "week": 7 * 24, "month": 30 * 24, "all": None}
_FEWEST_SAMPLED = 20
# Longer than any source's pause between rounds while it works.
_IDLE_AFTER = timedelta(hours=6)


def recall(counts: Overview) -> Estimate | None:
    """Abuse that was caught against abuse that was missed, each scaled up from its reviews.

    The interval joins the worse and the better ends of both shares, so it errs on the wide side.
    """
    precision = share(counts.flags.abusive, counts.flags.total)
    missing = share(counts.sample.abusive, counts.sample.total)
    if not precision or not missing or counts.sample.total < _FEWEST_SAMPLED:
        return None

    def ratio(true: float, missed: float) -> float:
        caught = counts.total.flagged * true
        return caught and caught / (caught + (counts.total.posts - counts.total.flagged) * missed)

    return Estimate(
        value=ratio(precision.value, missing.value),
        low=ratio(precision.low, missing.high),
        high=ratio(precision.high, missing.low),
    )


def _state(health: Health) -> str:
    if health.state != "ok":
        return health.state
    if health.polled is None or now() - health.polled > _IDLE_AFTER:
        return "idle"
    return "silent" if health.silent else "ok"


@router.get("/overview")
def overview_page(request: Request, _: Reviewer, backend: Back, period: Period = "day") -> Response:
    counts = overview(backend.store.database, _HOURS[period])
    return render(
        request,
        "overview",
        counts=counts,
        period=period,
        periods=_HOURS,
        precision=share(counts.flags.abusive, counts.flags.total),
        recall=recall(counts),
        to_sample=max(_FEWEST_SAMPLED - counts.sample.total, 0),
        sources=[(health, _state(health)) for health in counts.sources],
        backlogs=outbox.backlogs(backend.store.database),
    )


@router.post("/try")
async def try_text(
    request: Request, _: Reviewer, backend: Back, text: Annotated[str, Form()] = ""
) -> Response:
    [verdict] = await backend.moderate([*numbered([text])])
    return render(request, "tried", text=text, verdict=verdict)
