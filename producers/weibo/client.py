"""Calls to m.weibo.cn, and the reaction to each refusal. None of them is ever worked around."""

from dataclasses import dataclass
from typing import Any

from elek.producers.live.http import Http
from elek.producers.live.reactions import RetryError, StopError, WaitError

_NOTHING_HERE = ("还没有内容", "暂无数据", "快来发表")
_RENEW = "log in to m.weibo.cn in a browser, and put its new Cookie header into the token"
_BLOCK = 900.0
_SKIPPED_ROUND = 300.0


class BlockedError(RetryError):
    """Weibo finds the calls too quick. Any further one prolongs the block."""


@dataclass(frozen=True)
class Weibo:
    http: Http

    def get(self, path: str, **query: Any) -> dict[str, Any]:
        """The reply's `data`, which is empty past the last page."""
        status, body = self.http.get(path, **query)
        if status in (403, 418):
            raise BlockedError(f"Weibo blocks this address for now (HTTP {status})", first=_BLOCK)
        if 300 <= status < 400 or (body and (body.get("ok") == -100 or body.get("url"))):
            raise StopError(f"Weibo asks for a login or a captcha; {_RENEW}")
        if status >= 500:
            raise RetryError(f"HTTP {status}")
        if body is None or status != 200:
            raise RetryError(f"HTTP {status} with no data; if it lasts, {_RENEW}", first=30)
        said = str(body.get("msg") or "")
        if body.get("ok") == 1:
            return dict(body.get("data") or {})
        if not said or any(phrase in said for phrase in _NOTHING_HERE):
            return {}
        raise WaitError(f"Weibo says: {said}; this round is skipped", _SKIPPED_ROUND)
