"""The two caches: Redis, which workers share, and one in this process's memory."""

import logging
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import redis
from cachetools import LRUCache
from redis.backoff import NoBackoff
from redis.retry import Retry

from elek.core.errors import SettingsError
from elek.core.seams import Cache
from elek.core.settings import Settings

_TIMEOUT = 0.5
_SET_ALL = "for i = 1, #KEYS do redis.call('SET', KEYS[i], ARGV[i + 1], 'EX', ARGV[1]) end"

log = logging.getLogger(__name__)


class MemoryCache:
    def __init__(self, entries: int = 100_000) -> None:
        self._entries: LRUCache[str, bytes] = LRUCache(entries)
        self._lock = threading.Lock()

    def get(self, keys: Sequence[str]) -> Sequence[bytes | None]:
        with self._lock:
            return [self._entries.get(key) for key in keys]

    def put(self, entries: Mapping[str, bytes]) -> None:
        with self._lock:
            self._entries.update(entries)


class RedisCache:
    """One round trip a batch. After a failure Redis is left alone for `rest` seconds."""

    def __init__(self, url: str, prefix: str, seconds: int, rest: float = 10) -> None:
        try:
            self._redis = redis.Redis.from_url(
                url,
                socket_timeout=_TIMEOUT,
                socket_connect_timeout=_TIMEOUT,
                retry=Retry(NoBackoff(), 1, (redis.ConnectionError,)),
            )
        except ValueError:
            raise SettingsError("redis must be a URL, such as redis://localhost:6379") from None
        self._prefix = f"{prefix}:reading:"
        self._seconds = seconds
        self._rest = rest
        self._resting_until: float | None = None

    def get(self, keys: Sequence[str]) -> Sequence[bytes | None]:
        names = [self._prefix + key for key in keys]
        values = self._attempt(lambda: self._redis.mget(names)) if names else None
        return values or [None] * len(keys)

    def put(self, entries: Mapping[str, bytes]) -> None:
        names = [self._prefix + key for key in entries]
        arguments: list[Any] = [*names, self._seconds, *entries.values()]
        self._attempt(lambda: self._redis.eval(_SET_ALL, len(names), *arguments))

    def _attempt(self, command: Callable[[], Any]) -> Any:
        if self._resting_until and time.monotonic() < self._resting_until:
            return None
        try:
            answer = command()
        except redis.RedisError as error:
            if not self._resting_until:
                log.warning("Redis failed (%s); scoring goes on without it", error)
            self._resting_until = time.monotonic() + self._rest
            return None
        if self._resting_until:
            log.info("Redis answers again")
        self._resting_until = None
        return answer


def configured(settings: Settings) -> Cache:
    if settings.redis is None:
        return MemoryCache()
    return RedisCache(
        settings.redis.get_secret_value(), settings.topic_prefix, settings.cache_seconds
    )
