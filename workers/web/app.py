"""The routes and what stands before them, as one ASGI app."""

from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.staticfiles import StaticFiles
from starlette.middleware import Middleware
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.middleware.sessions import SessionMiddleware

from elek.core.records import digest
from elek.workers import monitor
from elek.workers.web import (
    models,
    moderations,
    native,
    overview,
    perspective,
    reference,
    review,
    sessions,
)
from elek.workers.web.backend import Backend
from elek.workers.web.guard import Guard
from elek.workers.web.problems import Problem, answer_errors

MOST_BODY_BYTES = 4 << 20

_ABOUT = "Every call needs a key, as `Authorization: Bearer KEY` or `?key=KEY`."


def create_app(backend: Backend) -> FastAPI:
    secret = backend.keys.cookies
    app = FastAPI(
        title="elek",
        version=version("elek"),
        description=_ABOUT,
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        responses={"4XX": {"model": Problem, "description": "Refused"}},
        separate_input_output_schemas=False,
        middleware=[
            Middleware(Guard, backend.keys),
            Middleware(RequestBodyLimitMiddleware, MOST_BODY_BYTES),
            # A browser shares cookies between ports, so each installation names its own.
            Middleware(SessionMiddleware, secret, f"elek-{digest(secret)[:8]}"),
        ],
    )
    app.state.backend = backend
    answer_errors(app)
    for module in (native, moderations, perspective, sessions, review, overview, models, reference):
        app.include_router(module.router)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))

    def watched(request: Request) -> Response:
        given = request.headers.get("authorization", "")
        status, body, kind = monitor.answer(request.url.path, given, backend.keys)
        return Response(body, status, media_type=kind)

    for path in monitor.PATHS:
        app.get(path, include_in_schema=False)(watched)

    document = app.openapi()
    document["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    document["security"] = [{"key": []}]
    return app
