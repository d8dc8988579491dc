"""The console's queue and history. Each form is answered with a redirect to its page."""

from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Form, Query, Request
from fastapi.responses import Response

from elek.core import agreement
from elek.core.records import OFFENSIVE, Label
from elek.core.store import queue
from elek.core.store.labels import ABOUT_TEXT
from elek.core.store.queue import Filters
from elek.core.store.rows import row_id
from elek.workers.web.backend import Back
from elek.workers.web.pages import render
from elek.workers.web.problems import RefusedError
from elek.workers.web.sessions import Person, Reviewer, see

router = APIRouter(include_in_schema=False)

# Both lists live in the cookie, which holds 4 kB.
_UNDOABLE, _SKIPPABLE = 10, 40

Chosen = Annotated[Filters, Query()]
Id = Annotated[str, Form(pattern=r"^[^\W_]{32}$")]
Page = Annotated[int, Query(ge=0, le=1_000_000)]


def _query(filters: Filters, **changes: str) -> str:
    wanted = filters.model_copy(update=changes).model_dump(exclude_defaults=True)
    return f"?{urlencode(wanted)}" if wanted else ""


def _word(person: Person, label: str, **about: object) -> Label:
    """An empty label takes the person's word back."""
    said = {"label": label} if label else {"retract": True}
    return Label.parse({"reviewer": person.name, "via": "console", **said, **about})


@router.get("/")
def queue_page(request: Request, person: Reviewer, backend: Back, filters: Chosen) -> Response:
    skipped = request.session.get("skipped", [])
    return render(
        request,
        "queue",
        queue=queue.claim(backend.store.database, person.holder, filters, skipped),
        filters=filters,
        query=lambda **changes: _query(filters, **changes),
        row_id=row_id,
        categories=[name for name in backend.labels.categories if name != OFFENSIVE],
        actions=backend.settings.actions,
    )


@router.post("/decide")
def decide(
    request: Request,
    person: Reviewer,
    backend: Back,
    filters: Chosen,
    alert: Id,
    label: Annotated[str, Form()] = OFFENSIVE,
    remove: Annotated[bool, Form()] = False,
) -> Response:
    word = backend.labels.check(_word(person, label, event_id=alert, remove=remove))
    backend.label([word])
    decided = [*request.session.get("decided", []), [alert, (word.label or "")[:32]]]
    request.session["decided"] = decided[-_UNDOABLE:]
    return see(f"/{_query(filters)}")


@router.post("/undo")
def undo(request: Request, person: Reviewer, backend: Back, filters: Chosen) -> Response:
    if decided := request.session.get("decided"):
        *request.session["decided"], (alert, _) = decided
        # An alert that has been erased meanwhile leaves nothing to undo.
        backend.store.label([_word(person, "", event_id=alert)])
        queue.put_first(backend.store.database, person.holder, alert)
    return see(f"/{_query(filters)}")


@router.post("/skip")
def skip(request: Request, _: Reviewer, filters: Chosen, alert: Id) -> Response:
    request.session["skipped"] = [*request.session.get("skipped", []), alert][-_SKIPPABLE:]
    return see(f"/{_query(filters)}")


@router.post("/unskip")
def unskip(request: Request, _: Reviewer, filters: Chosen) -> Response:
    request.session["skipped"] = []
    return see(f"/{_query(filters)}")


@router.get("/history")
def history_page(
    request: Request, _: Reviewer, backend: Back, page: Page = 0, aside: bool = False
) -> Response:
    found = list(queue.history(backend.store.database, page, aside=aside).items())
    return render(
        request,
        "history",
        subjects=found[: queue.HISTORY_PAGE],
        number=page,
        aside=aside,
        more=len(found) > queue.HISTORY_PAGE,
        decide=agreement.decide,
        standing=agreement.standing,
    )


@router.post("/history")
def second_opinion(
    person: Reviewer,
    backend: Back,
    subject: Id,
    label: Annotated[str, Form()] = "",
    aside: bool = False,
) -> Response:
    if not (history := queue.find(backend.store.database, subject)):
        raise RefusedError(404, "this text has been erased")
    about = history[-1].model_dump(include=ABOUT_TEXT)
    backend.label([_word(person, label, **about)])
    return see("/history" + "?aside=true" * aside)
