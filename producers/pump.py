"""The one loop of fetch, publish, confirm and save the cursor."""

import threading
from collections import Counter

from elek.core import vitals
from elek.core.authors import Authors
from elek.core.seams import Cursors, Sink, Source


def pump(
    source: Source, sink: Sink, authors: Authors, cursors: Cursors | None, stop: threading.Event
) -> Counter[type]:
    """Move a source's pages into the sink until it ends or `stop` is set, and count items by kind.

    A crash between publishing and saving repeats one page, and never skips one.
    """
    moved: Counter[type] = Counter()
    if stop.is_set():
        return moved
    for page in source.pages(cursors.cursor(source.name) if cursors else None):
        with vitals.busy(source.name):
            sink.publish([authors.hide(item) for item in page.items])
            if cursors:
                cursors.save_cursor(source.name, page.cursor)
        moved.update(map(type, page.items))
        if stop.is_set():
            break
    return moved
