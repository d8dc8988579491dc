import json
from random import Random

import pytest

from tests.test_fuzz import ROUNDS, ROW, capped, mutated

REQUESTS = {
    "/v1/score": {"posts": [ROW]},
    "/v1/labels": {"labels": [ROW | {"label": "neutral"}]},
    "/v1/moderations": {"input": ["a", "b"], "model": "m"},
    "/v1alpha1/comments:analyze": {
        "comment": {"text": "a"},
        "requestedAttributes": {"TOXICITY": {"scoreThreshold": 0.5}},
        "languages": ["en"],
        "clientToken": "c",
    },
}


@pytest.mark.parametrize("path", REQUESTS)
def test_a_mutated_request_is_answered_or_refused(server, path):
    good = json.dumps(REQUESTS[path]).encode()
    assert server.client.post(path, content=good).status_code == 200
    for seed in range(ROUNDS):
        with capped():
            content = mutated(good, Random(seed))
            assert server.client.post(path, content=content).status_code < 500, content[:300]
