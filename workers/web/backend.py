"""What the routes work with."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

from fastapi import Depends, Request

from elek.core.authors import Authors
from elek.core.keys import ServerKeys
from elek.core.records import Label, Post, Verdict
from elek.core.settings import Settings
from elek.core.store import Store, labels
from elek.models.labels import Labels
from elek.workers.judge import Judge
from elek.workers.web.batcher import Batcher
from elek.workers.web.problems import RefusedError

MOST_ITEMS = 1000


@dataclass
class Backend:
    settings: Settings
    judge: Judge
    store: Store

    def __post_init__(self) -> None:
        self.keys = ServerKeys.of(self.settings)
        self.authors = Authors(self.settings)

    @cached_property
    def _batcher(self) -> Batcher:
        return Batcher(self.judge.moderate)

    @property
    def labels(self) -> Labels:
        return self.judge.moderator.policy.labels

    async def moderate(self, items: Sequence[Post | Verdict]) -> list[Verdict]:
        """Nothing that is scored over HTTP is stored."""
        return await self._batcher.moderate([self.authors.hide(item) for item in items])

    def label(self, given: Sequence[Label]) -> int:
        """Store all or none, and give how many were new."""
        added = self.store.label([self.authors.hide(self.labels.check(each)) for each in given])
        if added.unknown:
            raise RefusedError(404, f"{added.unknown[0].event_id}: {labels.NO_SUCH_ALERT}")
        return added.new


async def _backend(request: Request) -> Backend:
    backend: Backend = request.app.state.backend
    return backend


Back = Annotated[Backend, Depends(_backend)]
