"""Keeping tokens out of logs and errors."""

import logging
import re
from urllib.parse import quote

# VK's long-poll key travels in a query, and changes too often to be listed.
_KEY_IN_QUERY = re.compile(r"(?<=[?&]key=)[^&\s\"']+")
_SHORTEST_PART = 12
_known: set[str] = set()


def keep_secret(secret: str) -> None:
    """From now on `redact` hides it, and each long part of it: a cookie has several."""
    parts = {secret, *(part for part in re.split("[;:= ]", secret) if len(part) >= _SHORTEST_PART)}
    _known.update(filter(None, [*parts, *map(quote, parts)]))


def redact(text: str) -> str:
    for secret in sorted(_known, key=len, reverse=True):
        text = text.replace(secret, "[hidden]")
    return _KEY_IN_QUERY.sub("[hidden]", text)


def _redact_record(record: logging.LogRecord) -> bool:
    record.msg, record.args = redact(record.getMessage()), None
    return True


# httpx logs every URL, and Telegram's has the token in its path.
logging.getLogger("httpx").addFilter(_redact_record)
