"""elek's own API."""

from typing import Annotated, Any, Self

from fastapi import APIRouter
from pydantic import BaseModel, Field, model_validator

from elek.core.records import Label, Name, Post, Text, Verdict, numbered
from elek.workers.web.backend import MOST_ITEMS, Back

router = APIRouter(tags=["elek"])

_Bounded = Field(max_length=MOST_ITEMS)


class ScoreRequest(BaseModel):
    """Give one of `text`, `texts` and `posts`."""

    text: Text | None = None
    texts: Annotated[list[Any], _Bounded] | None = Field(
        None, description="What is no text gets a verdict with an error."
    )
    posts: Annotated[list[Post], _Bounded] | None = None
    source: Name | None = Field(None, description="For `text` and `texts`.")
    channel: Name | None = Field(
        None, description="For `text` and `texts`. People's decisions in this channel apply."
    )

    @model_validator(mode="after")
    def _has_one(self) -> Self:
        if sum(each is not None for each in (self.text, self.texts, self.posts)) != 1:
            raise ValueError("give one of text, texts and posts")
        return self


class ScoreResponse(BaseModel):
    verdicts: list[Verdict] = Field(description="One for each text or post, in order.")


class LabelsRequest(BaseModel):
    """One label may also be sent by itself, with no list around it."""

    labels: Annotated[list[Label], _Bounded]

    @model_validator(mode="before")
    @classmethod
    def _wrap(cls, given: Any) -> Any:
        if isinstance(given, list):
            return {"labels": given}
        return {"labels": [given]} if isinstance(given, dict) and "labels" not in given else given


class LabelsResponse(BaseModel):
    stored: int = Field(description="A label that repeats its reviewer's last word is not counted.")


@router.post("/v1/score")
async def score(request: ScoreRequest, backend: Back) -> ScoreResponse:
    """Score up to 1,000 texts or posts. Nothing is stored."""
    texts = [request.text] if request.text is not None else request.texts or []
    items = [*(request.posts or numbered(texts, source=request.source, channel=request.channel))]
    return ScoreResponse(verdicts=await backend.moderate(items))


@router.post("/v1/labels")
def labels(request: LabelsRequest, backend: Back) -> LabelsResponse:
    """Store or retract up to 1,000 labels, all or none. A key for scoring may not."""
    given = [label.model_copy(update={"via": "api"}) for label in request.labels]
    return LabelsResponse(stored=backend.label(given))
