"""The inference stage: posts in, verdicts and alerts out. It is the same with and without Kafka."""

import threading
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from elek.core.authors import Authors
from elek.core.records import Alert, DeadLetter, Post, Record
from elek.core.seams import Sink
from elek.models.moderator import Moderator


@dataclass
class Tally:
    """What has been confirmed downstream so far."""

    kinds: Counter[type] = field(default_factory=Counter)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def add(self, records: Sequence[Record]) -> None:
        with self._lock:
            self.kinds.update(map(type, records))


@dataclass(frozen=True)
class Inference:
    """A `Sink` for posts that hands its results, and any other record, to the next one."""

    moderator: Moderator
    authors: Authors
    sink: Sink
    tally: Tally = field(default_factory=Tally)

    def publish(self, records: Sequence[Record]) -> None:
        posts = [self.authors.hide(record) for record in records if isinstance(record, Post)]
        results: list[Record] = [record for record in records if not isinstance(record, Post)]
        for post, verdict in zip(posts, self.moderator.moderate(posts), strict=True):
            results.append(verdict)
            if verdict.flagged:
                results.append(Alert(**vars(verdict), text=post.text, url=post.url))
            if verdict.error:
                origin = f"post {post.key.decode()}"
                results.append(
                    DeadLetter.of(verdict.error, origin, post.model_dump_json().encode())
                )
        self.sink.publish(results)
        self.tally.add(results)
