"""The console's page of versions."""

from typing import Annotated

from fastapi import APIRouter, Form, Request
from fastapi.responses import Response

from elek.core.errors import ModelError
from elek.core.store import aside, traffic
from elek.models.registry import Registry
from elek.workers.web.backend import Back, Backend
from elek.workers.web.pages import render
from elek.workers.web.sessions import Reviewer, see

router = APIRouter(include_in_schema=False)

_SHOWN = 10


def _page(request: Request, backend: Backend, error: str = "") -> Response:
    registry, database = Registry(backend.settings), backend.store.database
    versions = registry.versions()[::-1][:_SHOWN]
    cycles = [version for version in versions if version.parent]
    drift = traffic.drift(database)
    return render(
        request,
        "models",
        409 if error else 200,
        error=error,
        serving=backend.judge.moderator.version,
        line=registry.line(),
        versions=[(version, registry.state(version)) for version in versions],
        texts=traffic.texts(database, (key for v in versions for key in v.comparison.changes)),
        new_labels=aside.newer(database, cycles[0].last_label if cycles else 0),
        set_aside=aside.count(database),
        trainer=backend.settings.trainer,
        drift=drift if drift and drift >= traffic.DRIFTING else None,
    )


@router.get("/models")
def models_page(request: Request, _: Reviewer, backend: Back) -> Response:
    return _page(request, backend)


@router.post("/models")
def change(
    request: Request,
    _: Reviewer,
    backend: Back,
    current: Annotated[str, Form()],
    promote: Annotated[str, Form()] = "",
) -> Response:
    """With no version to promote, roll back. A page that is out of date changes nothing."""
    registry = Registry(backend.settings)
    try:
        if current != registry.line()[-1]:
            raise ModelError("the current version has changed since the page was loaded")
        if not promote:
            registry.rollback()
        elif promote in (version.name for version in registry.versions()):
            registry.promote(registry.find(promote))
        else:
            raise ModelError("there is no such version")
    except ModelError as error:
        return _page(request, backend, str(error))
    return see("/models")
