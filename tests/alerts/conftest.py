import json
import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from standardwebhooks import Webhook

from elek.cli.outlets import open_couriers
from elek.core.settings import Settings
from tests import made

SECRET = "whsec_MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3"


class Receiver:
    """Checks each webhook with the convention's own library. `replies` come before any 204."""

    def __init__(self):
        self.attempts, self.accepted, self.replies = [], [], []
        self.awake = threading.Event()
        self.awake.set()

    def sink(self, **changes):
        return {"type": "webhook", "url": self.url, "secret": SECRET} | changes

    @property
    def posts(self):
        return [event["data"]["id"] for event in self.accepted]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        receiver, body = self.server.receiver, self.rfile.read(int(self.headers["Content-Length"]))
        Webhook(SECRET).verify(body, dict(self.headers))
        receiver.attempts.append(self.headers["webhook-id"])
        receiver.awake.wait()
        status, headers = receiver.replies.pop(0) if receiver.replies else (204, {})
        if status == 204:
            receiver.accepted.append(json.loads(body))
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def receivers():
    """Start a webhook receiver."""
    with ExitStack() as stack:

        def start():
            server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), _Handler))
            server.receiver = receiver = Receiver()
            server.handle_error = lambda *_: None
            receiver.url = f"http://127.0.0.1:{server.server_port}/hook"
            threading.Thread(target=server.serve_forever, args=(0.01,)).start()
            stack.callback(server.shutdown)
            stack.callback(receiver.awake.set)
            return receiver

        yield start


@pytest.fixture
def deliver():
    """Serve each outlet until nothing is due or something fails, without resting.

    Gives the last rest that was asked for.
    """

    def deliver():
        rests = [None]
        with made.open_store() as store, ExitStack() as stack:
            for courier in open_couriers(Settings.load(), store, stack):
                while (rest := courier.round(threading.Event())) is not None:
                    rests.append(rest)
                    if any(row.error and row.due for row in made.rows("deliveries")):
                        break
        return rests[-1]

    return deliver
