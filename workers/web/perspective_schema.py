"""The Perspective API's messages, and the document that describes its methods."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from elek.core.records import Name, Text

PROBABILITY = "PROBABILITY"


class _Message(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True)


class TextEntry(_Message):
    text: Text = ""
    type: str | None = None


class AttributeParameters(_Message):
    score_type: str | None = None
    score_threshold: float | None = None


class Score(_Message):
    value: Annotated[float, Field(ge=0, le=1)]
    type: str = PROBABILITY


class SpanScore(_Message):
    """Offsets count UTF-16 units."""

    begin: int
    end: int
    score: Score


class AttributeScores(_Message):
    summary_score: Score | None = None
    span_scores: list[SpanScore] = []


class CommentRequest(_Message):
    comment: TextEntry = TextEntry()
    languages: Annotated[list[Name], Field(max_length=100)] | None = None
    client_token: Name | None = None
    community_id: Name | None = Field(None, description="The channel of a label.")


class AnalyzeCommentRequest(CommentRequest):
    """`context`, `sessionId` and `doNotStore` are accepted and change nothing."""

    requested_attributes: dict[Name, AttributeParameters | None] = Field({}, max_length=100)
    span_annotations: bool | None = None
    drop_unsupported_attributes: bool | None = None


class AnalyzeCommentResponse(_Message):
    attribute_scores: dict[str, AttributeScores]
    languages: list[str]
    detected_languages: list[str]
    client_token: str | None


class SuggestCommentScoreRequest(CommentRequest):
    attribute_scores: dict[Name, AttributeScores] = {}


class SuggestCommentScoreResponse(_Message):
    detected_languages: list[str]
    requested_languages: list[str]
    client_token: str | None


def discovery_document(base_url: str) -> dict[str, Any]:
    kinds = {"analyze": "AnalyzeComment", "suggestscore": "SuggestCommentScore"}
    names = [kind + end for kind in kinds.values() for end in ("Request", "Response")]
    methods = {
        method: {
            "id": f"commentanalyzer.comments.{method}",
            "path": f"v1alpha1/comments:{method}",
            "httpMethod": "POST",
            "parameters": {},
            "parameterOrder": [],
            "request": {"$ref": f"{kind}Request"},
            "response": {"$ref": f"{kind}Response"},
        }
        for method, kind in kinds.items()
    }
    return {
        "kind": "discovery#restDescription",
        "discoveryVersion": "v1",
        "id": "commentanalyzer:v1alpha1",
        "name": "commentanalyzer",
        "version": "v1alpha1",
        "protocol": "rest",
        "rootUrl": base_url,
        "baseUrl": base_url,
        "servicePath": "",
        "parameters": {
            name: {"type": "string", "location": "query"}
            for name in ("key", "alt", "fields", "prettyPrint", "quotaUser")
        },
        "schemas": {name: {"id": name, "type": "object"} for name in names},
        "resources": {"comments": {"methods": methods}},
    }
