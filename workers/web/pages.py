"""Rendering the console's pages. Every value is escaped, whatever a template's name."""

from datetime import UTC, datetime
from typing import Any

import jinja2
from fastapi import Request
from fastapi.responses import HTMLResponse

from elek.workers import showing
from elek.workers.messages import ENGLISH, MESSAGES, Messages

LANGUAGE_COOKIE, THEME_COOKIE = "elek-language", "elek-theme"


def _percent(share: float) -> str:
    return f"{share:.1%}" if 0 < share < 0.1 else f"{share:.0%}"


def _moment(value: datetime | float) -> datetime:
    return (
        value.astimezone(UTC) if isinstance(value, datetime) else datetime.fromtimestamp(value, UTC)
    )


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals.update(languages=MESSAGES, pieces=showing.pieces, link=showing.link)
_TEMPLATES.filters.update(percent=_percent, moment=_moment, grouped="{:,}".format)


def _messages(request: Request) -> Messages:
    """The language that was chosen, or else the browser's first that elek speaks."""
    accepted = (tag.strip()[:2] for tag in request.headers.get("accept-language", "").split(","))
    wished = [request.cookies.get(LANGUAGE_COOKIE, ""), *accepted]
    return next((MESSAGES[code] for code in wished if code in MESSAGES), ENGLISH)


def render(request: Request, page: str, status: int = 200, **values: Any) -> HTMLResponse:
    theme = request.cookies.get(THEME_COOKIE)
    content = _TEMPLATES.get_template(f"{page}.jinja").render(
        page=page,
        say=_messages(request),
        session=request.session,
        theme=theme if theme in ("light", "dark") else None,
        **values,
    )
    return HTMLResponse(content, status)
