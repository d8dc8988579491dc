"""The inference stage: posts in, verdicts and alerts out. It is the same with and without Kafka."""

import threading
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from elek.core import metrics
from elek.core.authors import Authors
from elek.core.records import Alert, DeadLetter, Post, Record, Verdict
from elek.core.seams import Sink
from elek.models.policy import Policy
from elek.workers.judge import Judge

# The share of the threshold from which the model counts as unsure.
_UNSURE = 0.7


@dataclass
class Tally:
    """What has been confirmed downstream so far, without samples."""

    kinds: Counter[type] = field(default_factory=Counter)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def add(self, records: Sequence[Record]) -> None:
        with self._lock:
            self.kinds.update(type(each) for each in records if not vars(each).get("sampled"))


@dataclass(frozen=True)
class Sampler:
    """Picks unflagged posts for review. It goes by the event id, so a repeat is picked alike."""

    rate: float = 0
    unsure: bool = False

    def reason(self, verdict: Verdict, policy: Policy) -> Literal["random", "unsure"] | None:
        if verdict.flagged or verdict.rule or verdict.score is None or verdict.event_id is None:
            return None
        # The draw comes first and ignores the score, or missed abuse could not be estimated.
        if int(verdict.event_id[:8], 16) < self.rate * 16**8:
            return "random"
        return "unsure" if self.unsure and policy.nearly_flags(verdict, _UNSURE) else None


@dataclass(frozen=True)
class Inference:
    """A `Sink` for posts that hands its results, and any other record, to the next one."""

    judge: Judge
    authors: Authors
    sink: Sink
    tally: Tally = field(default_factory=Tally)
    sampler: Sampler = field(default_factory=Sampler)

    def publish(self, records: Sequence[Record]) -> None:
        posts = [self.authors.hide(record) for record in records if isinstance(record, Post)]
        results = [self.authors.hide(record) for record in records if not isinstance(record, Post)]
        for post, verdict in zip(posts, self.judge.moderate(posts), strict=True):
            results.append(verdict)
            sampled = self.sampler.reason(verdict, self.judge.moderator.policy)
            if verdict.flagged or sampled:
                shown = {
                    "text": post.text,
                    "url": post.url,
                    "kind": "sample" if sampled else "flag",
                }
                results.append(Alert.model_validate(vars(verdict) | shown | {"sampled": sampled}))
            if verdict.error:
                origin = f"post {post.key.decode()}"
                results.append(
                    DeadLetter.of(verdict.error, origin, post.model_dump_json().encode())
                )
        self.sink.publish(results)
        self.tally.add(results)
        metrics.DEAD_LETTERS.inc(sum(type(each) is DeadLetter for each in results))
