import itertools
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

HANG_UP = object()
YEAR = 365 * 86_400


class Platform:
    """`kind` is the setting that names its one target. `post` adds a text there, and gives its id.

    Subclasses answer in `answer(path, query, headers)`, with a status and a body.
    """

    platform = token = target = None

    def __init__(self, kind):
        self.kind = kind
        self.requests = []
        self.faults = []
        self.before_request = lambda: None
        self.ids = itertools.count(101)
        self.lock = threading.RLock()

    def settings(self, **changes):
        own = {"platform": self.platform, "token": self.token, "api_url": self.url}
        own |= {"seconds_between_calls": 0} if self.platform in ("vk", "weibo") else {}
        return own | {self.kind: [self.target]} | changes

    def fail(self, *replies, at=""):
        """Give these replies to the next requests whose path has `at` in it."""
        self.faults += [(at, reply) for reply in replies]

    def reply(self, path, query, headers):
        with self.lock:
            self.requests.append((path, query))
            self.before_request()
            for fault in self.faults:
                if fault[0] in path:
                    self.faults.remove(fault)
                    return fault[1]
            return self.answer(path, query, headers)

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.platform = self
        self._server.handle_error = lambda *_: None
        self.url = f"http://127.0.0.1:{self._server.server_port}/"
        threading.Thread(target=self._server.serve_forever, args=(0.01,)).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        form = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        query = dict(parse_qsl(url.query) + parse_qsl(form))
        reply = self.server.platform.reply(url.path.lstrip("/"), query, self.headers)
        if reply is not HANG_UP:
            status, body = reply
            content = body.encode() if isinstance(body, str) else json.dumps(body).encode()
            self.send_response(status)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

    do_POST = do_GET  # noqa: N815

    def log_message(self, *_):
        pass


def ago(seconds):
    return int(time.time() - seconds)
