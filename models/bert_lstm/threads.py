"""The threads that run the network."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor


def started_pool(threads: int, set_up: Callable[[], object] = lambda: None) -> ThreadPoolExecutor:
    """All are running, and have each called `set_up`. Left to itself, a pool may start too few."""
    started = threading.Barrier(threads)

    def start(_: int) -> None:
        set_up()
        started.wait()

    pool = ThreadPoolExecutor(threads, thread_name_prefix="elek-model")
    list(pool.map(start, range(threads)))
    return pool
