"""What stands before every route: keys, the count of open requests, and headers for browsers."""

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from elek.core.keys import ServerKeys, bearer
from elek.workers.web.problems import OverloadedError, RefusedError, response_for

MOST_OPEN_REQUESTS = 512

_API = ("/v1", "/$discovery")
# Any other path of the API wants the full token.
_SCORING = {"/v1/score", "/v1/moderations", "/v1alpha1/comments:analyze", "/$discovery/rest"}
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"no-referrer"),
    (b"cache-control", b"no-store"),
]


class Guard:
    """The API is opened by a key and never by a cookie, and the key is checked before the body is
    read. The console's routes check their own session.
    """

    def __init__(self, app: ASGIApp, keys: ServerKeys) -> None:
        self._app, self._keys = app, keys
        self._open = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        if not scope["path"].startswith(_API):
            await self._app(scope, receive, send_with_headers)
        elif refusal := self._refusal(HTTPConnection(scope)):
            await response_for(refusal)(scope, receive, send_with_headers)
        else:
            # curl and older clients send JSON under other types.
            MutableHeaders(scope=scope)["content-type"] = "application/json"
            self._open += 1
            try:
                await self._app(scope, receive, send_with_headers)
            finally:
                self._open -= 1

    def _refusal(self, request: HTTPConnection) -> RefusedError | None:
        key = bearer(request.headers.get("authorization", ""))
        key = key or request.headers.get("x-goog-api-key") or request.query_params.get("key", "")
        if not (opened := self._keys.opened_by(key)):
            advice = "send Authorization: Bearer KEY, or ?key=KEY; `elek keys` shows it"
            message = f"{'the key is wrong' if key else 'a key is needed'}: {advice}"
            return RefusedError(401, message, headers={"WWW-Authenticate": 'Bearer realm="elek"'})
        if opened == "scoring" and request.scope["path"] not in _SCORING:
            return RefusedError(403, "this key may only score")
        return OverloadedError(1) if self._open >= MOST_OPEN_REQUESTS else None
