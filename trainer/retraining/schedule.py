"""Running a cycle when one is due, in a child process that yields to all other work.

The child takes torch and the training's memory with it when it ends.
"""

import logging
import os
import subprocess
import sys
import threading
import time

from elek.core import metrics, vitals
from elek.core.errors import ElekError
from elek.core.settings import Settings
from elek.core.store import Database, aside
from elek.models.registry import Registry

_LOOK_EVERY = 60.0
_LOWEST_PRIORITY = 19

log = logging.getLogger(__name__)


def keep_retraining(settings: Settings, database: Database, stop: threading.Event) -> None:
    """Until `stop`. A cycle that fails is logged, and waited out like any other."""
    every, tried = settings.trainer.every_hours * 3600, 0.0
    with vitals.pulse("trainer") as pulse:
        while not stop.is_set():
            try:
                due = time.time() - tried >= every and _is_due(settings, database)
                pulse.beat()
                if due:
                    _run_child(stop, pulse)
                    tried = time.time()
            except ElekError as error:
                log.warning("the trainer waits: %s", error)
                pulse.beat(ready=False)
            stop.wait(min(_LOOK_EVERY, every, settings.stall_seconds / 2))


def _is_due(settings: Settings, database: Database) -> bool:
    cycles = [version for version in Registry(settings).versions() if version.parent]
    if cycles and time.time() - cycles[-1].made.timestamp() < settings.trainer.every_hours * 3600:
        return False
    return (
        aside.newer(database, cycles[-1].last_label if cycles else 0) >= settings.trainer.new_labels
    )


def _run_child(stop: threading.Event, pulse: vitals.Pulse) -> None:
    # Standard output is the alerts'. -P keeps a folder named elek from standing in for the package.
    command = [sys.executable, "-P", "-m", "elek", "retrain"]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=sys.stderr) as child:
        os.setpriority(os.PRIO_PROCESS, child.pid, _LOWEST_PRIORITY)
        log.info("retraining, in process %d", child.pid)
        while child.poll() is None:
            pulse.beat()
            if stop.wait(0.2):
                child.kill()
                return
    metrics.RETRAININGS.labels("failed" if child.returncode else "finished").inc()
    if child.returncode < 0:
        log.error("retraining was killed by signal %d; is there enough memory?", -child.returncode)
