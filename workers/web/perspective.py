"""The Perspective API. Clients match on its error messages, so those are Google's own."""

import re
from collections.abc import Iterator
from typing import Any

from fastapi import APIRouter, Request

from elek.core.records import NEUTRAL, OFFENSIVE, Label, Verdict, numbered
from elek.models.language import detect
from elek.workers.web.backend import Back, Backend
from elek.workers.web.mapping import ANY_ABUSE, GROUP_ATTACKS, likelihood
from elek.workers.web.perspective_schema import (
    PROBABILITY,
    AnalyzeCommentRequest,
    AnalyzeCommentResponse,
    AttributeParameters,
    AttributeScores,
    CommentRequest,
    Score,
    SpanScore,
    SuggestCommentScoreRequest,
    SuggestCommentScoreResponse,
    discovery_document,
)
from elek.workers.web.problems import RefusedError

router = APIRouter(tags=["Perspective"])

_ATTRIBUTES = {
    "TOXICITY": ANY_ABUSE,
    "IDENTITY_ATTACK": GROUP_ATTACKS,
    "INSULT": ("bullying",),
    "THREAT": ("threat",),
}
# Comment systems report a moderator's decision under these.
_DECISIONS = {"APPROVED": NEUTRAL, "DELETED": OFFENSIVE}
_VARIANT = re.compile(r"(?:_EXPERIMENTAL|_FAST)?(?:@\d+)?$")
_SENTENCE = re.compile(r"\S.*?(?:[.!?…](?=\s)|[。！？]+|(?=\n)|$)\s*", re.DOTALL)
_MOST_BYTES = 20_480


def _refused(message: str, kind: str = "INVALID_REQUEST", **more: Any) -> RefusedError:
    detail = {"@type": "type.googleapis.com/google.commentanalyzer.v1alpha1.Error"}
    return RefusedError(400, message, detail | {"errorType": kind} | more)


def _text(request: CommentRequest) -> str:
    text = request.comment.text
    if not text.strip():
        raise _refused("Comment must be non-empty.", "COMMENT_EMPTY")
    if (size := len(text.encode())) > _MOST_BYTES:
        message = f"Comment text was too many bytes. Value ({size}) exceeded limit ({_MOST_BYTES})."
        raise _refused(message, "COMMENT_TOO_LONG")
    if request.comment.type == "HTML":
        raise _refused("Currently, only 'PLAIN_TEXT' comments are supported")
    return text


def _categories(attribute: str, backend: Backend) -> list[str]:
    """Those of the attribute's that the model has."""
    own = _ATTRIBUTES.get(_VARIANT.sub("", attribute), ())
    return [name for name in own if name in (OFFENSIVE, *backend.labels.categories)]


def _requested(request: AnalyzeCommentRequest, backend: Backend) -> dict[str, float]:
    """Each attribute that will be answered, with its lowest score."""
    if not request.requested_attributes:
        raise _refused("Missing requested_attributes", "NO_REQUESTED_ATTRIBUTES")
    lowest = {}
    for name, given in request.requested_attributes.items():
        parameters = given or AttributeParameters()
        if parameters.score_type not in (None, "SCORE_TYPE_UNSPECIFIED", PROBABILITY):
            raise _refused(f"Requested score type is not supported by attribute {name}")
        if _categories(name, backend):
            lowest[name] = parameters.score_threshold or 0
        elif not request.drop_unsupported_attributes:
            raise _refused(f"Unknown requested attribute: {name}")
    return lowest


def _unsupported(request: AnalyzeCommentRequest, whole: Verdict, backend: Backend) -> list[str]:
    """As at Google, a language that the client names is believed."""
    if not request.languages:
        return [] if whole.language_supported else [str(whole.language)]
    known = backend.judge.moderator.languages
    return [tag for tag in request.languages if re.split("[-_]", tag.lower())[0] not in known]


def _spans(texts: list[str], start: int) -> Iterator[tuple[int, int]]:
    for text in texts:
        yield start, (start := start + _units(text))


def _units(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


@router.post("/v1alpha1/comments:analyze", response_model_exclude_none=True)
async def analyze(request: AnalyzeCommentRequest, backend: Back) -> AnalyzeCommentResponse:
    """As Perspective's. An attribute or a language that elek does not model is an error."""
    text, wanted = _text(request), _requested(request, backend)
    sentences = _SENTENCE.findall(text) if request.span_annotations else []
    whole, *parts = verdicts = await backend.moderate([*numbered([text, *sentences])])
    if failure := next((verdict.error for verdict in verdicts if verdict.error), None):
        raise _refused(failure)
    if wanted and (languages := _unsupported(request, whole, backend)):
        name, key = next(iter(wanted)), "requested" if request.languages else "detected"
        if not request.drop_unsupported_attributes:
            raise _refused(
                f"Attribute {name} does not support request languages: {', '.join(languages)}",
                "LANGUAGE_NOT_SUPPORTED_BY_ATTRIBUTE",
                languageNotSupportedByAttributeError={
                    f"{key}Languages": languages,
                    "attribute": name,
                },
            )
        wanted = {}
    places = (
        _spans(sentences, _units(text) - _units(text.lstrip())) if parts else [(0, _units(text))]
    )
    spans = list(zip(places, parts or [whole], strict=True))

    def scores(name: str, lowest: float) -> AttributeScores:
        def score(verdict: Verdict) -> Score | None:
            value = likelihood(verdict, _categories(name, backend))
            return None if value is None or value < lowest else Score(value=value)

        return AttributeScores(
            summary_score=score(whole),
            span_scores=[
                SpanScore(begin=begin, end=end, score=own)
                for (begin, end), verdict in spans
                if (own := score(verdict))
            ],
        )

    return AnalyzeCommentResponse(
        attribute_scores={name: scores(name, lowest) for name, lowest in wanted.items()},
        languages=request.languages or [str(whole.language)],
        detected_languages=[str(whole.language)],
        client_token=request.client_token,
    )


def _suggested_label(request: SuggestCommentScoreRequest, backend: Backend) -> str:
    said = {
        name: scores.summary_score.value
        for name, scores in request.attribute_scores.items()
        if scores.summary_score
    }
    found = []
    for name in sorted(said, key=said.__getitem__, reverse=True):
        categories = _categories(name, backend)
        if not categories and name not in _DECISIONS:
            raise _refused(f"Unknown requested attribute: {name}")
        if said[name] >= 0.5:
            found.append(_DECISIONS.get(name) or categories[0])
        elif categories == [OFFENSIVE]:
            found.append(NEUTRAL)
    if not found:
        raise _refused("Give a summaryScore that says whether the comment is abusive, as TOXICITY")
    return min(found, key=lambda label: (label == NEUTRAL, label == OFFENSIVE))


@router.post("/v1alpha1/comments:suggestscore", response_model_exclude_none=True)
def suggestscore(request: SuggestCommentScoreRequest, backend: Back) -> SuggestCommentScoreResponse:
    """Store a label: abusive from a score of 0.5. A key for scoring may not."""
    text, label = _text(request), _suggested_label(request, backend)
    about = {"text": text, "channel": request.community_id, "label": label}
    backend.label([Label.parse(about | dict.fromkeys(("reviewer", "via"), "perspective"))])
    return SuggestCommentScoreResponse(
        detected_languages=[detect(text)],
        requested_languages=request.languages or [],
        client_token=request.client_token,
    )


@router.get("/$discovery/rest")
async def discovery(request: Request) -> dict[str, Any]:
    """The document from which Google's client libraries build their methods."""
    return discovery_document(str(request.base_url))
