"""elek's own API, and what guards all of it."""

import re
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from elek import Moderator
from tests import made, toy
from tests.topics import eventually
from tests.web.conftest import TOKEN

CALLS = ["/v1/score", "/v1/moderations", "/v1alpha1/comments:analyze"]
LABELLING = ["/v1/labels", "/v1alpha1/comments:suggestscore"]


def test_scores_are_the_librarys_and_nothing_is_stored(server):
    texts = [toy.INSULT, toy.CLEAN, "", None, 12, "x" * 100_001]
    verdicts = server.client.post("/v1/score", json={"texts": texts}).json()["verdicts"]
    assert verdicts == [each.model_dump(mode="json") for each in Moderator.load().score(texts)]
    assert [each["score"] is None for each in verdicts] == [False] * 2 + [True] * 4
    assert made.rows("verdicts") == made.rows("alerts") == []


def test_a_post_keeps_its_id_and_loses_its_author(server):
    body = b'{"posts": [{"id": 9007199254740993, "text": "a\\ud83d", "author": "Dana"}]}'
    # As curl sends it.
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    [verdict] = server.client.post("/v1/score", content=body, headers=form).json()["verdicts"]
    assert (verdict["id"], verdict["author"][:5], verdict["error"]) == (
        "9007199254740993",
        "anon-",
        None,
    )


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (b"{oops", "not valid JSON"),
        (b"", "required"),
        (b"\xff\xfe\xfd", "body"),
        (b"[" * 100_000, "body"),
        (b"{}", "give one of text, texts and posts"),
        (b'{"posts": [{"id": "1"}]}', "posts.0.text"),
        (b'{"texts": [' + b'"a",' * 1000 + b'"a"]}', "at most 1000"),
    ],
    ids=lambda value: value[:12],
)
def test_a_bad_request_names_its_cause(server, body, message):
    response = server.client.post("/v1/score", content=body)
    assert response.status_code == 400
    assert message in response.json()["error"]["message"]


def test_a_label_overrules_at_once_and_can_be_retracted(server):
    def rule():
        body = {"text": toy.INSULT, "channel": "here"}
        return server.client.post("/v1/score", json=body).json()["verdicts"][0]["rule"]

    about = {"text": toy.INSULT, "channel": "here", "reviewer": "dana"}
    assert server.client.post("/v1/labels", json=about | {"label": "neutral"}).json() == {
        "stored": 1
    }
    assert rule() == "label:neutral"
    server.client.post("/v1/labels", json={"labels": [about | {"retract": True}]})
    assert rule() is None
    assert [each["via"] for each in made.records("labels")] == ["api", "api"]


@pytest.mark.parametrize(
    ("wrong", "status"),
    [({"text": "a", "label": "nuetral"}, 400), ({"event_id": "gone", "label": "neutral"}, 404)],
)
def test_labels_are_stored_all_or_none(server, wrong, status):
    given = [{"text": "a", "label": "threat"}, wrong]
    assert server.client.post("/v1/labels", json=given).status_code == status
    assert made.rows("labels") == []


def test_every_call_needs_a_key_and_a_scoring_key_only_scores(server):
    made.publish(made.alert(1, "a secret text"))
    scoring = server.backend.keys.scoring
    with httpx.Client(base_url=server.url) as client:
        assert set(client.get("/openapi.json").json()["paths"]) == {
            *CALLS,
            *LABELLING,
            "/$discovery/rest",
        }

        def statuses(key):
            return [
                client.post(path, params={"key": key}, json={}).status_code
                for path in CALLS + LABELLING
            ]

        assert statuses("") == statuses("wrong ключ") == [401] * 5
        assert statuses(scoring) == [400] * 3 + [403] * 2
        assert statuses(TOKEN) == [400] * 5
        assert client.post("/login", data={"name": "a", "token": scoring}).status_code == 401
        for page in ("/", "/overview", "/history", "/models"):
            assert client.get(page, params={"key": scoring}).headers["location"] == "/login"

        client.post("/login", data={"name": "a", "token": TOKEN})
        assert "a secret text" in client.get("/").text
        assert client.post("/v1/labels", json={"text": "a", "label": "neutral"}).status_code == 401


def test_a_form_from_another_site_does_nothing(server):
    made.publish(alert := made.alert(1))
    client = server.client
    client.post("/login", data={"name": "a", "token": TOKEN})
    form = {"alert": alert.event_id, "label": "neutral"}
    for path in ("/decide", "/undo", "/skip", "/unskip", "/history", "/try", "/models", "/logout"):
        for secret in ({}, {"csrf": "0" * 32}):
            assert client.post(path, data=form | secret).status_code == 403
    assert made.rows("labels") == []
    secret = re.search(r'name="csrf" value="(\w+)"', client.get("/").text)[1]
    assert client.post("/decide", data=form | {"csrf": secret}).status_code == 303
    assert len(made.rows("labels")) == 1


def test_an_oversized_body_is_refused_before_it_is_sent(server):
    with socket.create_connection(("127.0.0.1", httpx.URL(server.url).port), 30) as connection:
        head = f"POST /v1/score?key={TOKEN} HTTP/1.1\r\nHost: a\r\nContent-Length: 5000000\r\n\r\n"
        connection.sendall(head.encode())
        assert connection.recv(100).startswith(b"HTTP/1.1 413")
    assert server.client.post("/v1/score", content=iter([b" " * 100_000] * 43)).status_code == 413


def test_concurrent_requests_share_a_batch_and_overload_is_refused(serving):
    batches, free = [], threading.Event()

    def hold_up(backend):
        moderate = backend.judge.moderate
        backend.judge.moderate = lambda items: (
            batches.append(len(items)),
            free.wait(60),
            moderate(items),
        )[-1]

    server = serving(hold_up)

    def ask(number, text):
        return server.client.post("/v1/score", json={"posts": [{"id": number, "text": text}]})

    with ThreadPoolExecutor(40) as pool:
        small = [pool.submit(ask, n, toy.CLEAN) for n in range(20)]
        eventually(lambda: sum(batches) + len(server.backend._batcher._waiting) == 20)
        large = [pool.submit(ask, n, "tea " * 24_000) for n in range(12)]
        refused = eventually(lambda: [each.result() for each in large if each.done()])
        free.set()
    assert {each.status_code for each in refused} == {429}
    assert int(refused[0].headers["retry-after"]) >= 1
    assert [each.result().json()["verdicts"][0]["id"] for each in small] == list(
        map(str, range(20))
    )
    assert sum(batches[:2]) >= 20
    assert ask(1, toy.CLEAN).status_code == 200


def test_the_command_shows_its_token_once_and_logs_no_key(spawn, elek, own_topics):
    def start():
        process = spawn("serve", "--port", 0)
        return process, eventually(lambda: re.search(r"are at (\S+)", process.log.read_text()))[1]

    first, url = start()
    token, scoring = elek("keys").stdout.split()[1::2]
    assert url.startswith("http://127.0.0.1:")
    assert httpx.post(f"{url}/v1/score?key={scoring}", json={"text": "private"}).status_code == 200
    assert "already in use" in elek("serve", "--port", httpx.URL(url).port, status=1).stderr
    first.terminate()
    assert first.wait(30) == 0
    assert token in first.log.read_text()
    assert not any(secret in first.log.read_text() for secret in (scoring, "private"))
    assert token not in start()[0].log.read_text()
