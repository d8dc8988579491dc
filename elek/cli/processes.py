"""Several workers under one command, as one Python process cannot keep a GPU busy."""

import os
import subprocess
import sys
from collections.abc import Sequence
from contextlib import ExitStack

from elek.cli import logs
from elek.cli.crew import stop_on_signal
from elek.core.errors import ElekError
from elek.core.settings import Settings, cores


def run_several(count: int, arguments: Sequence[str]) -> None:
    """They share the cores, and take monitor ports one after another. If one ends, all do."""
    settings, stop, children = Settings.load(), stop_on_signal(), []
    logs.set_up(as_json=settings.log_format == "json")
    with ExitStack() as stack:
        for number in range(count):
            own = {"ELEK_THREADS": str(settings.threads or max(cores() // count, 1))}
            if settings.monitor_port:
                own["ELEK_MONITOR_PORT"] = str(settings.monitor_port + number)
            command = [sys.executable, "-P", "-m", "elek", *arguments]
            children.append(stack.enter_context(subprocess.Popen(command, env=os.environ | own)))
        while not stop.wait(0.2) and all(child.poll() is None for child in children):
            pass
        for child in children:
            child.terminate()
    if failed := [child for child in children if child.returncode > 0 or not stop.is_set()]:
        worst = max(failed, key=lambda child: abs(child.returncode))
        raise ElekError(f"worker process {worst.pid} ended with status {worst.returncode}")
