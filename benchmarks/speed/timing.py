"""Timing a call, and the rows of the result."""

import time
from typing import NamedTuple


class Row(NamedTuple):
    what: str
    elek: float
    unit: str = "posts/s"
    peer: str = ""
    theirs: float | None = None
    note: str = ""


def speed(run, texts, batch=None):
    """Posts a second, in calls of `batch` texts."""
    batch = batch or len(texts)
    began = time.perf_counter()
    for at in range(0, len(texts), batch):
        run(texts[at : at + batch])
    return len(texts) / (time.perf_counter() - began)
