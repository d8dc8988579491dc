import signal

import pytest
import redis

from elek import ElekError, Moderator
from elek.workers.cache import MemoryCache, RedisCache
from tests import toy

TEXTS = [toy.CLEAN, toy.INSULT, toy.THREAT]


@pytest.fixture(params=["memory", "redis"])
def cache(request, tmp_path):
    if request.param == "memory":
        return MemoryCache()
    return RedisCache(request.getfixturevalue("services").redis, tmp_path.name, seconds=60)


@pytest.fixture
def own_redis(local_services, tmp_path):
    with local_services.Redis(tmp_path / "redis") as server:
        yield server


def test_a_cache_gives_back_what_was_put_in_order(cache):
    cache.put({"a": b"\x00\xff", "b": b"2"})
    cache.put({})
    assert cache.get(["b", "missing", "a"]) == [b"2", None, b"\x00\xff"]
    assert cache.get([]) == []


def test_the_memory_cache_is_bounded():
    cache = MemoryCache(entries=2)
    cache.put({"a": b"1", "b": b"2", "c": b"3"})
    assert cache.get(["a", "b", "c"]) == [None, b"2", b"3"]


def test_redis_holds_no_text_and_garbage_in_it_changes_no_verdict(own_redis, light_bundle):
    moderator = Moderator.load(light_bundle, cache=RedisCache(own_redis.url, "elek", seconds=60))
    expected = moderator.score(TEXTS)
    with redis.Redis.from_url(own_redis.url) as client:
        first, second, third = keys = client.keys()
        assert all(
            0 < client.ttl(key) <= 60 and b"cat" not in key + client.get(key) for key in keys
        )
        client.set(first, client.get(second))
        client.set(second, b"garbage")
        client.delete(third)
        client.lpush(third, "a list")
    assert (moderator.score(TEXTS), moderator.cache_hits) == (expected, 0)
    assert (moderator.score(TEXTS), moderator.cache_hits) == (expected, 3)


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP])
def test_redis_dying_or_hanging_changes_no_verdict(own_redis, light_bundle, fault, caplog):
    moderator = Moderator.load(light_bundle, cache=RedisCache(own_redis.url, "elek", 60, rest=0))
    expected = moderator.score(TEXTS)
    own_redis.process.send_signal(fault)
    assert (moderator.score(TEXTS), moderator.cache_hits) == (expected, 0)
    assert caplog.text.count("scoring goes on without it") == 1

    own_redis.kill()
    own_redis.start()
    moderator.score(TEXTS)
    assert (moderator.score(TEXTS), moderator.cache_hits) == (expected, 3)


def test_an_address_that_is_no_url_is_refused():
    with pytest.raises(ElekError, match="redis must be a URL"):
        RedisCache("localhost:6379", "elek", 60)
