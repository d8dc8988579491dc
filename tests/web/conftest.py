import threading
from contextlib import ExitStack
from dataclasses import dataclass

import httpx
import pytest

from elek.cli.crew import Crew
from elek.cli.wiring import load_judge
from elek.core.settings import Settings
from elek.workers.web import server as web
from elek.workers.web.backend import Backend
from tests import made

TOKEN = "a-token-for-tests"


@dataclass
class Server:
    url: str
    backend: Backend
    client: httpx.Client
    """It holds the full token."""


@pytest.fixture
def serving(own_topics, monkeypatch):
    """Start the server on a thread. `prepare` may change its backend first."""
    monkeypatch.setenv("ELEK_TOKEN", TOKEN)
    with ExitStack() as stack:

        def start(prepare=lambda _: None, **changes):
            settings = Settings.load().override(port=0, **changes)
            store = stack.enter_context(made.open_store())
            backend = Backend(settings, load_judge(None, settings, store), store)
            prepare(backend)
            listener = stack.enter_context(web.listening(settings))
            crew = stack.enter_context(Crew(threading.Event()))
            stack.callback(crew.stop.set)
            crew.start(lambda: web.serve(backend, listener, crew.stop))
            url, key = web.address(listener), {"Authorization": f"Bearer {TOKEN}"}
            client = stack.enter_context(httpx.Client(base_url=url, headers=key, timeout=60))
            return Server(url, backend, client)

        yield start


@pytest.fixture
def server(serving):
    return serving()
