"""Liveness, readiness and metrics over HTTP, and the watchdog that ends a stalled process."""

import json
import logging
import os
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from elek.core import metrics, vitals
from elek.core.errors import SettingsError
from elek.core.keys import ServerKeys, bearer
from elek.core.settings import Settings

PATHS = ("/healthz", "/readyz", "/metrics")

log = logging.getLogger(__name__)


class Answer(NamedTuple):
    status: int
    body: bytes
    kind: str = "application/json"


def answer(path: str, authorization: str, keys: ServerKeys) -> Answer:
    """Metrics name channels and sinks, and so want a key. The two checks say only yes or no."""
    if path == "/metrics":
        if keys.opened_by(bearer(authorization)):
            return Answer(200, generate_latest(metrics.REGISTRY), CONTENT_TYPE_LATEST)
        return Answer(401, b'{"error":"send Authorization: Bearer KEY; `elek keys` shows it"}')
    if path not in PATHS:
        return Answer(404, json.dumps({"paths": PATHS}).encode())
    parts = vitals.readiness()
    ok = path == "/healthz" or (bool(parts) and all(parts.values()))
    return Answer(200 if ok else 503, json.dumps({"ok": ok}).encode())


def listen(settings: Settings, port: int) -> None:
    """For as long as the process lives."""
    keys = ServerKeys.of(settings)

    class Handler(BaseHTTPRequestHandler):
        timeout = 10

        def do_GET(self) -> None:
            found = answer(self.path.partition("?")[0], self.headers.get("authorization", ""), keys)
            self.send_response(found.status)
            self.send_header("content-type", found.kind)
            self.end_headers()
            self.wfile.write(found.body)

        def log_message(self, *_: object) -> None:
            """Probes would fill the log."""

    try:
        server = ThreadingHTTPServer((settings.monitor_host, port), Handler)
    except OSError as error:
        raise SettingsError(
            f"cannot listen on {settings.monitor_host} port {port} (monitor_port): {error.strerror}"
        ) from None
    keys.check_for(server.socket)
    threading.Thread(target=server.serve_forever, name="elek-monitor", daemon=True).start()


def watch(stall_seconds: float) -> None:
    """Nothing is confirmed before it is safe, so ending at any moment loses nothing."""

    def run() -> None:
        while not (stalled := vitals.tick(stall_seconds)):
            time.sleep(1)
        log.error(
            "%s has stalled for %g seconds; exiting, to be restarted", stalled[0], stall_seconds
        )
        os._exit(1)

    threading.Thread(target=run, name="elek-watchdog", daemon=True).start()
