"""Signing in to the console. A session is a signed cookie, and each form carries its own secret."""

import secrets
from typing import Annotated, NamedTuple

from fastapi import APIRouter, Depends, Form, HTTPException, Request
from fastapi.responses import RedirectResponse, Response

from elek.core.keys import matches
from elek.core.store import queue
from elek.workers.web.backend import Back
from elek.workers.web.pages import render

router = APIRouter(include_in_schema=False)


class Person(NamedTuple):
    name: str
    holder: str
    """What this browser's posts in the queue are held under."""


async def _signed_in(request: Request) -> Person:
    session = request.session
    if "name" not in session:
        raise HTTPException(303, "sign in first", {"Location": "/login"})
    if request.method != "GET" and not matches(
        str((await request.form()).get("csrf")), session["csrf"]
    ):
        raise HTTPException(403, "the form is not from this session; load the page again")
    return Person(session["name"], session["holder"])


Reviewer = Annotated[Person, Depends(_signed_in)]


def see(path: str) -> RedirectResponse:
    return RedirectResponse(path, 303)


@router.get("/login")
async def login_page(request: Request) -> Response:
    return render(request, "login", name="", wrong=False)


@router.post("/login")
async def login(
    request: Request,
    backend: Back,
    name: Annotated[str, Form(max_length=64)] = "",
    token: Annotated[str, Form()] = "",
) -> Response:
    if not matches(token, backend.keys.full):
        return render(request, "login", 401, name=name, wrong=True)
    request.session.clear()
    request.session.update(
        name=" ".join(name.split()) or "anonymous",
        holder=secrets.token_hex(16),
        csrf=secrets.token_hex(16),
    )
    return see("/")


@router.post("/logout")
def logout(request: Request, person: Reviewer, backend: Back) -> Response:
    queue.release(backend.store.database, person.holder)
    request.session.clear()
    return see("/login")
