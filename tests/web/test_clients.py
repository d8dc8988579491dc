"""Google's and OpenAI's own clients, with only the address and the key changed."""

import json

import openai
import pytest
from googleapiclient import discovery
from googleapiclient.errors import HttpError

from elek import Moderator
from tests import made, toy
from tests.web.conftest import TOKEN


@pytest.fixture
def comments(serving):
    server = serving(lambda backend: backend.judge.moderator.languages.add("en"))
    with discovery.build(
        "commentanalyzer",
        "v1alpha1",
        developerKey=TOKEN,
        discoveryServiceUrl=f"{server.url}/$discovery/rest?version=v1alpha1",
        static_discovery=False,
    ) as client:
        yield client.comments()


@pytest.fixture
def moderations(server):
    with openai.OpenAI(base_url=f"{server.url}/v1", api_key=server.backend.keys.scoring) as client:
        yield client.moderations


def analyze(comments, text, *attributes, **more):
    body = {"comment": {"text": text}, "requestedAttributes": {name: {} for name in attributes}}
    return comments.analyze(body=body | more).execute()


def test_perspectives_attributes_are_eleks_scores(comments):
    [verdict] = Moderator.load().score([toy.THREAT])
    odd = {"doNotStore": "true", "languages": [], "clientToken": "mine"}
    answer = analyze(comments, toy.THREAT, "TOXICITY", "INSULT", "THREAT_EXPERIMENTAL", **odd)
    assert {
        name: own["summaryScore"]["value"] for name, own in answer["attributeScores"].items()
    } == {
        "TOXICITY": verdict.score,
        "INSULT": verdict.categories["bullying"],
        "THREAT_EXPERIMENTAL": verdict.categories["threat"],
    }
    score = {"value": verdict.score, "type": "PROBABILITY"}
    whole = {"begin": 0, "end": len(toy.THREAT), "score": score}
    assert answer["attributeScores"]["TOXICITY"]["spanScores"] == [whole]
    assert (answer["languages"], answer["clientToken"]) == (["en"], "mine")


def test_sentences_are_counted_in_utf16(comments):
    text = f" {toy.CLEAN} 😀. {toy.INSULT}"
    more = {"spanAnnotations": True, "languages": ["en-US"]}
    first, second = analyze(comments, text, "TOXICITY", **more)["attributeScores"]["TOXICITY"][
        "spanScores"
    ]
    cut = text.encode("utf-16-le")[2 * second["begin"] : 2 * second["end"]].decode("utf-16-le")
    assert (cut, first["end"]) == (toy.INSULT, second["begin"])
    assert first["score"]["value"] < 0.5 < second["score"]["value"]


def test_what_is_asked_to_be_left_out_is(comments):
    wanted = {"TOXICITY": {"scoreThreshold": 0.9}, "PROFANITY": {}}
    answer = analyze(
        comments, toy.CLEAN, requestedAttributes=wanted, dropUnsupportedAttributes=True
    )
    assert answer["attributeScores"] == {"TOXICITY": {"spanScores": []}}


@pytest.mark.parametrize(
    ("text", "attributes", "more", "kind", "message"),
    [
        ("", ["TOXICITY"], {}, "COMMENT_EMPTY", "Comment must be non-empty."),
        (
            "я" * 10_241,
            ["TOXICITY"],
            {},
            "COMMENT_TOO_LONG",
            "Value (20482) exceeded limit (20480)",
        ),
        ("tea", [], {}, "NO_REQUESTED_ATTRIBUTES", "Missing requested_attributes"),
        ("tea", ["PROFANITY"], {}, "INVALID_REQUEST", "Unknown requested attribute: PROFANITY"),
        # The toy model has no category for it.
        ("tea", ["IDENTITY_ATTACK"], {}, "INVALID_REQUEST", "Unknown requested attribute"),
        (
            "tea",
            ["INSULT"],
            {"languages": ["th"]},
            "LANGUAGE_NOT_SUPPORTED_BY_ATTRIBUTE",
            "languages: th",
        ),
        ("วันนี้อากาศดีมาก", ["INSULT"], {}, "LANGUAGE_NOT_SUPPORTED_BY_ATTRIBUTE", "languages: th"),
    ],
    ids=range(7),
)
def test_perspectives_errors(comments, text, attributes, more, kind, message):
    with pytest.raises(HttpError) as raised:
        analyze(comments, text, *attributes, **more)
    error = json.loads(raised.value.content)["error"]
    assert (error["code"], error["status"], error["details"][0]["errorType"]) == (
        400,
        "INVALID_ARGUMENT",
        kind,
    )
    assert message in raised.value.reason


def test_a_suggested_score_is_a_label(comments):
    def suggest(text, **values):
        scores = {name: {"summaryScore": {"value": value}} for name, value in values.items()}
        body = {"comment": {"text": text}, "attributeScores": scores, "communityId": "here"}
        comments.suggestscore(body=body).execute()

    suggest("one", TOXICITY=0)
    suggest("two", TOXICITY=1, THREAT=0.8)
    with pytest.raises(HttpError, match="whether the comment is abusive"):
        suggest("three", THREAT=0)
    kept = [(each["text"], each["label"], each["channel"]) for each in made.records("labels")]
    assert kept == [("one", "neutral", "here"), ("two", "threat", "here")]


def test_openai_gets_null_for_what_is_not_modelled(moderations):
    threat, clean, empty = moderations.create(input=[toy.THREAT, toy.CLEAN, ""]).results
    assert (threat.flagged, clean.flagged, empty.flagged) == (True, False, False)
    assert (threat.categories.harassment, threat.categories.violence) == (True, True)
    assert clean.categories.harassment is False
    assert clean.category_scores.violence < 0.5 < threat.category_scores.violence
    assert len(threat.category_scores.to_dict()) == 13
    assert (threat.categories.sexual, threat.category_scores.sexual) == (None, None)
    assert threat.category_applied_input_types.sexual == []
    assert empty.category_scores.harassment is None


def test_openais_parts_are_one_post_and_images_are_refused(moderations):
    parts = [{"type": "text", "text": text} for text in (toy.CLEAN, toy.INSULT)]
    [result] = moderations.create(input=parts, model="omni-moderation-latest").results
    assert result.flagged
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,"}}
    with pytest.raises(openai.BadRequestError, match="only text"):
        moderations.create(input=[*parts, image])
    with pytest.raises(openai.BadRequestError, match="the limit is 100,000"):
        moderations.create(input="x" * 100_001)
    with pytest.raises(openai.AuthenticationError):
        moderations.create(input="a", extra_headers={"Authorization": "Bearer wrong"})


def test_googles_client_can_read_the_refusal_of_a_wrong_key(comments):
    request = comments.analyze(body={})
    request.uri = request.uri.replace(TOKEN, "wrong")
    with pytest.raises(HttpError, match="the key is wrong"):
        request.execute()
