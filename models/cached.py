"""Readings through a cache. The cache only saves time: whatever it lacks or garbles is scored."""

import hashlib
import zlib
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TypeVar

from pydantic_core import from_json, to_json

from elek.core import metrics
from elek.core.seams import Cache
from elek.models.ensemble import Reading

Read = Callable[[Sequence[str]], list[Reading]]
_Result = TypeVar("_Result")

_REMEMBERED, _SHORT = 1 << 15, 300


class CachedReader:
    """`scope` names all that a reading depends on besides its normalised text."""

    def __init__(self, read: Read, cache: Cache, scope: str) -> None:
        self._read = read
        self._cache = cache
        self._scope = hashlib.blake2b(scope.encode(), digest_size=32).digest()
        self.hits = 0

    def __call__(self, texts: Sequence[str]) -> list[Reading]:
        keys = [
            hashlib.blake2b(text.encode(), key=self._scope, digest_size=16).hexdigest()
            for text in texts
        ]
        values = self._cache.get(keys)
        known = {at: _unpack(keys[at], value) for at, value in enumerate(values) if value}
        found = {at: reading for at, reading in known.items() if reading}
        hits = len(found)
        self.hits += hits
        metrics.CACHE.labels("hit").inc(hits)
        metrics.CACHE.labels("miss").inc(len(texts) - hits)
        if missing := [at for at in range(len(texts)) if at not in found]:
            found.update(zip(missing, self._read([texts[at] for at in missing]), strict=True))
            self._cache.put({keys[at]: _pack(keys[at], found[at]) for at in missing})
        return [found[at] for at in range(len(texts))]


def _seal(key: str, body: bytes) -> bytes:
    return zlib.crc32(key.encode() + body).to_bytes(4)


def _pack(key: str, reading: Reading) -> bytes:
    body = to_json(tuple(reading))
    return _seal(key, body) + body


def _unpack(key: str, value: bytes) -> Reading | None:
    return Reading(*from_json(value[4:])) if value[:4] == _seal(key, value[4:]) else None


def remembering(work: Callable[..., _Result]) -> Callable[..., _Result]:
    """For the latest short texts. Once a reading is cached, such work is all that is left."""
    kept = lru_cache(_REMEMBERED)(work)
    return lambda text, *more: (kept if len(text) <= _SHORT else work)(text, *more)
