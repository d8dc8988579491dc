"""Cutting a stream into batches of bounded size."""

import queue
import threading
from collections.abc import Iterable, Iterator
from typing import TypeVar

BATCH_ITEMS = 1024
_BATCH_CHARACTERS = 500_000

_Item = TypeVar("_Item")


def batched(items: Iterable[_Item], most: int = BATCH_ITEMS) -> Iterator[list[_Item]]:
    """Lists of up to `most` items, and fewer where their `text` is long."""
    batch: list[_Item] = []
    characters = 0
    for item in items:
        batch.append(item)
        characters += len(getattr(item, "text", None) or "")
        if len(batch) == most or characters >= _BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def batched_as_ready(items: Iterable[_Item], most: int = BATCH_ITEMS) -> Iterator[list[_Item]]:
    """As `batched`, for a stream that may pause: a batch never waits for what has not come.

    During a pause an empty batch comes now and then, so that the caller can stop.
    """
    waiting: queue.Queue[_Item | BaseException] = queue.Queue(BATCH_ITEMS)

    def feed() -> None:
        try:
            for item in items:
                waiting.put(item)
            waiting.put(StopIteration())
        except Exception as error:
            waiting.put(error)

    threading.Thread(target=feed, name="elek-reader", daemon=True).start()
    while True:
        try:
            ready = [waiting.get(timeout=0.5), *(waiting.get() for _ in range(waiting.qsize()))]
        except queue.Empty:
            yield []
            continue
        yield from batched((item for item in ready if not isinstance(item, BaseException)), most)
        if isinstance(ready[-1], StopIteration):
            return
        if isinstance(ready[-1], BaseException):
            raise ready[-1]
