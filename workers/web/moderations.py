"""OpenAI's moderation endpoint. docs/api.md shows how the categories map."""

import uuid
from typing import Annotated, Any, Literal

from fastapi import APIRouter
from pydantic import BaseModel, BeforeValidator, Field

from elek.core.records import Text, Verdict, numbered
from elek.workers.web.backend import MOST_ITEMS, Back
from elek.workers.web.mapping import ANY_ABUSE, GROUP_ATTACKS, likelihood
from elek.workers.web.problems import RefusedError

router = APIRouter(tags=["OpenAI"])

_CATEGORIES: dict[str, tuple[str, ...]] = {
    "harassment": ANY_ABUSE,
    "harassment/threatening": ("threat",),
    "hate": (*GROUP_ATTACKS, "national_extremism"),
    "hate/threatening": (),
    "illicit": (),
    "illicit/violent": (),
    "self-harm": (),
    "self-harm/instructions": (),
    "self-harm/intent": (),
    "sexual": (),
    "sexual/minors": (),
    "violence": ("threat", "violent_extremism"),
    "violence/graphic": (),
}


def _texts(given: Any) -> Any:
    """A list of parts is one post."""
    if not isinstance(given, list):
        return [given]
    if not given or not all(isinstance(part, dict) for part in given):
        return given
    if any(part.get("type") != "text" or not isinstance(part.get("text"), str) for part in given):
        raise ValueError("elek reads only text; send no images")
    return ["\n".join(part["text"] for part in given)]


class ModerationRequest(BaseModel):
    input: Annotated[
        list[Text],
        Field(
            max_length=MOST_ITEMS, description="A text, a list of texts, or a list of text parts."
        ),
        BeforeValidator(_texts, json_schema_input_type=str | list[str] | list[dict[str, str]]),
    ]
    model: str | None = Field(None, description="Ignored.")


class Moderation(BaseModel):
    """Null stands for what was not checked."""

    flagged: bool
    categories: dict[str, bool | None]
    category_scores: dict[str, float | None]
    category_applied_input_types: dict[str, list[Literal["text"]]]
    language: str | None
    language_supported: bool | None


class ModerationResponse(BaseModel):
    id: str
    model: str
    results: list[Moderation]


@router.post("/v1/moderations")
async def moderations(request: ModerationRequest, backend: Back) -> ModerationResponse:
    """As OpenAI's. A category that elek does not model is null."""
    verdicts = await backend.moderate([*numbered(request.input)])
    for at, (text, verdict) in enumerate(zip(request.input, verdicts, strict=True)):
        # An empty text is truly not abusive. Any other that has no score must not pass as clean.
        if verdict.error and text.strip():
            raise RefusedError(400, f"input.{at}: {verdict.error}")
    return ModerationResponse(
        id=f"modr-{uuid.uuid4().hex}",
        model=backend.judge.moderator.version,
        results=[_result(verdict) for verdict in verdicts],
    )


def _result(verdict: Verdict) -> Moderation:
    scores = {name: likelihood(verdict, own) for name, own in _CATEGORIES.items()}
    found = verdict.standing_out if verdict.flagged else set()
    return Moderation(
        flagged=verdict.flagged,
        categories={
            name: None
            if scores[name] is None
            else (verdict.flagged and own == ANY_ABUSE) or not found.isdisjoint(own)
            for name, own in _CATEGORIES.items()
        },
        category_scores=scores,
        category_applied_input_types={
            name: [] if score is None else ["text"] for name, score in scores.items()
        },
        language=verdict.language,
        language_supported=verdict.language_supported,
    )
