"""Listening."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn

from elek.core import vitals
from elek.core.errors import SettingsError
from elek.core.keys import ServerKeys
from elek.core.settings import Settings
from elek.workers.web.app import create_app
from elek.workers.web.backend import Backend

_PORT = 8000
_GRACE = 30


@contextmanager
def listening(settings: Settings) -> Iterator[socket.socket]:
    """Taken before the model is loaded, so that a port in use is named at once."""
    host, port = settings.host, _PORT if settings.port is None else settings.port
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        cause = (error.strerror or "").partition(" (while")[0]
        raise SettingsError(f"cannot listen on {host} port {port}: {cause}") from None
    with listener:
        ServerKeys.of(settings).check_for(listener)
        yield listener


def address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://{f'[{host}]' if ':' in host else host}:{port}"


def serve(backend: Backend, listener: socket.socket, stop: threading.Event) -> None:
    """Until `stop`; requests in hand are answered. Not for the main thread, whose signals uvicorn
    would take.
    """
    server = uvicorn.Server(
        uvicorn.Config(
            create_app(backend),
            # Perspective's clients put their key into the address.
            access_log=False,
            log_config=None,
            log_level="error",
            lifespan="off",
            ws="none",
            server_header=False,
            timeout_keep_alive=75,
            timeout_graceful_shutdown=_GRACE,
        )
    )

    def end() -> None:
        with vitals.pulse("server") as pulse:
            while not stop.wait(0.2):
                pulse.beat(ready=server.started)
        server.should_exit = True

    threading.Thread(target=end, daemon=True).start()
    server.run([listener.dup()])
