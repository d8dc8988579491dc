"""Readings through a cache. The cache only saves time: whatever it lacks or garbles is scored."""

import hashlib
import json
import zlib
from collections.abc import Callable, Sequence

from elek.core import metrics
from elek.core.seams import Cache
from elek.models.ensemble import Reading

Read = Callable[[Sequence[str]], list[Reading]]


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
        self.hits += len(found)
        metrics.CACHE.labels("hit").inc(len(found))
        metrics.CACHE.labels("miss").inc(len(texts) - len(found))
        if missing := [at for at in range(len(texts)) if at not in found]:
            found.update(zip(missing, self._read([texts[at] for at in missing]), strict=True))
            self._cache.put({keys[at]: _pack(keys[at], found[at]) for at in missing})
        return [found[at] for at in range(len(texts))]


def _seal(key: str, body: bytes) -> bytes:
    return zlib.crc32(key.encode() + body).to_bytes(4)


def _pack(key: str, reading: Reading) -> bytes:
    body = json.dumps(reading, separators=(",", ":")).encode()
    return _seal(key, body) + body


def _unpack(key: str, value: bytes) -> Reading | None:
    return Reading(*json.loads(value[4:])) if value[:4] == _seal(key, value[4:]) else None
