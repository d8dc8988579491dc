"""Requests that come while the model is busy are scored together, in its next batch."""

import asyncio
import math
import time
from collections import deque
from collections.abc import Callable, Sequence
from itertools import chain
from typing import NamedTuple

from elek.core.records import Post, Verdict
from elek.workers.web.problems import OverloadedError

Item = Post | Verdict

# Work is counted in characters, and each text costs this many besides its own.
_PER_TEXT = 50
_BATCH_WORK = 50_000
# So many requests are worth a batch beside the running one, so that Python and network overlap.
_WORTH_A_SECOND = 28
MOST_WAITING_WORK = 1_000_000


class _Job(NamedTuple):
    items: Sequence[Item]
    work: int
    done: asyncio.Future[list[Verdict]]


class Batcher:
    """No request waits for company: a batch is whatever has gathered behind the last one."""

    def __init__(self, moderate: Callable[[Sequence[Item]], list[Verdict]]) -> None:
        self._moderate = moderate
        self._waiting: deque[_Job] = deque()
        self._work = 0
        self._seconds_per_work = 0.0
        self._running: set[asyncio.Task[None]] = set()

    async def moderate(self, items: Sequence[Item]) -> list[Verdict]:
        """Raises `OverloadedError` if too much waits. An idle server takes any request."""
        work = sum(_PER_TEXT + len(getattr(item, "text", "")) for item in items)
        if self._work and self._work + work > MOST_WAITING_WORK:
            raise OverloadedError(math.ceil(self._work * self._seconds_per_work))
        self._work += work
        job = _Job(items, work, asyncio.get_running_loop().create_future())
        self._waiting.append(job)
        self._start()
        return await asyncio.shield(job.done)

    def _start(self) -> None:
        while len(self._running) < 2 and len(self._waiting) > len(self._running) * _WORTH_A_SECOND:
            jobs = [self._waiting.popleft()]
            work = jobs[0].work
            while self._waiting and work + self._waiting[0].work <= _BATCH_WORK:
                jobs.append(self._waiting.popleft())
                work += jobs[-1].work
            self._running.add(task := asyncio.create_task(self._run(jobs, work)))
            task.add_done_callback(self._ended)

    def _ended(self, task: asyncio.Task[None]) -> None:
        self._running.remove(task)
        self._start()

    async def _run(self, jobs: Sequence[_Job], work: int) -> None:
        began, items = time.monotonic(), [*chain.from_iterable(job.items for job in jobs)]
        try:
            verdicts = iter(await asyncio.to_thread(self._moderate, items))
        except Exception as error:
            for job in jobs:
                job.done.set_exception(error)
        else:
            for job in jobs:
                job.done.set_result([next(verdicts) for _ in job.items])
        self._work -= work
        self._seconds_per_work = (time.monotonic() - began) / max(work, 1)
