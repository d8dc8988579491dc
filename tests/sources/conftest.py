import threading
from contextlib import ExitStack

import pytest

from elek import Post
from elek.core.authors import Authors
from elek.core.records import DeadLetter
from elek.core.settings import Settings
from elek.core.store import Store
from elek.producers.live.follow import Follower
from elek.producers.platforms import open_feeds


class Impatient(threading.Event):
    """Notes each wait instead of taking it."""

    def __init__(self):
        super().__init__()
        self.waits = []

    def wait(self, timeout=None):
        self.waits.append(timeout)
        assert len(self.waits) < 50, "it retries for ever"
        return False


class Reader:
    """One platform's feed, polled by hand, with all that it has published."""

    def __init__(self, platform, store, stack, changes):
        self.platform, self.store, self._stack = platform, store, stack
        self.records, self.stop = [], Impatient()
        self.before_publishing = self.after_publishing = lambda: None
        self.restart(**changes)

    def restart(self, sinks=(), **changes):
        """Forget all but the store, as a new process would."""
        settings = Settings(sources=[self.platform.settings(**changes)], sinks=sinks)
        [self.feed] = self._stack.enter_context(open_feeds(settings, self.store))
        self.follower = Follower(self.feed, self, Authors(settings), self.store)

    def publish(self, records):
        self.before_publishing()
        self.records += records
        self.after_publishing()

    def poll(self):
        return self.follower.round(self.stop)

    def drain(self):
        """Poll until a round brings nothing, and give what is new."""
        start, seen = len(self.posts), -1
        while seen < len(self.records):
            seen = len(self.records)
            self.poll()
        return [(post.id, post.text) for post in self.posts[start:]]

    @property
    def posts(self):
        return [record for record in self.records if isinstance(record, Post)]

    @property
    def letters(self):
        return [record.reason for record in self.records if isinstance(record, DeadLetter)]

    @property
    def health(self):
        return self.store.health(self.feed.name)


@pytest.fixture
def reading(tmp_path):
    """Start a platform's server, and give a reader of it that has polled once."""
    with ExitStack() as stack:

        def start(platform, *, poll=True, **changes):
            stack.enter_context(platform)
            store = stack.enter_context(Store(tmp_path / f"{platform.url.split(':')[2]}store.db"))
            reader = Reader(platform, store, stack, changes)
            if poll:
                reader.poll()
            return reader

        yield start
