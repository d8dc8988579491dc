"""When a labelled text comes again in its channel, people's decision overrules the model's."""

import logging
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from elek.core.agreement import decide
from elek.core.errors import StoreError
from elek.core.records import NEUTRAL, Label, Post, Span, Verdict, digest
from elek.models.normalise import normalise

if TYPE_CHECKING:
    from elek.core.store import Database

# A store that does not answer would otherwise hold up every batch.
_REST_AFTER_FAILURE = 30.0

log = logging.getLogger(__name__)


def _wording(text: str) -> str:
    """The same for texts that differ only in case, punctuation, links or disguise."""
    return digest(normalise(text) or text)


class Decisions:
    """The store's labels, kept in memory and brought up to date before each batch.

    `database` gives None for as long as there is no store.
    """

    def __init__(self, database: Callable[[], "Database | None"] = lambda: None) -> None:
        self._database = database
        self._by_channel: dict[str | None, dict[str, list[Label]]] = {}
        self._mark = (0, 0)
        self._resting_until = 0.0
        self._lock = threading.Lock()

    def _refresh(self) -> None:
        if time.monotonic() < self._resting_until:
            return
        try:
            database = self._database()
            if database is None:
                return
            # Only now: with no store, `elek score` does not wait for SQLAlchemy to load.
            from elek.core.store import labels

            changes = labels.since(database, self._mark)
        except StoreError as error:
            if not self._resting_until:
                log.warning("%s; going on with the labels that were last read", error)
            self._resting_until = time.monotonic() + _REST_AFTER_FAILURE
            return
        self._resting_until, self._mark = 0, changes.mark
        if changes.whole:
            self._by_channel = {}
        for label in changes.labels:
            own = self._by_channel.setdefault(label.channel, defaultdict(list))
            history = own[_wording(label.text or "")]
            history.append(label.model_copy(update={"text": None}))
            history.sort(key=lambda each: each.created_at or 0)

    def _decision(self, post: Post) -> str | None:
        """A label that names no channel holds in every one that has no decision of its own."""
        places = [self._by_channel[at] for at in (post.channel, None) if at in self._by_channel]
        wording = _wording(post.text) if places else ""
        for place in places:
            history = (each for each in place.get(wording, ()) if _applies(each, post))
            if decision := decide(history):
                return decision
        return None

    def overrule(
        self, posts: Sequence[Post | Verdict], verdicts: Iterable[Verdict]
    ) -> Iterator[Verdict]:
        """The verdicts, with `flagged`, `label` and `rule` set where people have decided."""
        with self._lock:
            self._refresh()
            decided = [self._decision(each) if isinstance(each, Post) else None for each in posts]
        for post, decision, verdict in zip(posts, decided, verdicts, strict=True):
            if decision is None or verdict.error or not isinstance(post, Post):
                yield verdict
                continue
            flagged = decision != NEUTRAL
            spans = (verdict.spans or [Span(start=0, end=len(post.text))]) if flagged else []
            found = {"flagged": flagged, "label": decision, "rule": f"label:{decision}"}
            yield verdict.model_copy(update=found | {"spans": spans})


def _applies(label: Label, post: Post) -> bool:
    """Two platforms may both have a channel of one name."""
    return label.source is None or post.source is None or label.source == post.source
