"""`make services` and `make services-stop`: Kafka and Redis on their usual ports."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

from tests.services import local

FOLDER = Path(".services")
# For each: its class, its port, and what its command line holds.
SERVERS = {
    "redis": (local.Redis, 6379, "redis-server"),
    "kafka": (local.Kafka, 9092, "kafka.Kafka"),
}


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def own_process(name):
    """The id of the server that was started here, unless it has ended and the id was reused."""
    file = FOLDER / name / "pid"
    if not file.exists():
        return None
    listed = subprocess.run(["ps", "-ww", "-o", "args=", file.read_text()], capture_output=True)
    return int(file.read_text()) if SERVERS[name][2].encode() in listed.stdout else None


def start():
    if advice := local.missing():
        sys.exit(advice)
    for name, (server, port, _) in SERVERS.items():
        if not own_process(name):
            if listening(port):
                sys.exit(f"another program listens on port {port}, which {name} needs")
            (FOLDER / name).mkdir(parents=True, exist_ok=True)
            (FOLDER / name / "pid").write_text(str(server(FOLDER / name, port).start().process.pid))
    sys.stdout.write("export ELEK_KAFKA=127.0.0.1:9092 ELEK_REDIS=redis://127.0.0.1:6379\n")


def stop():
    for name in SERVERS:
        if pid := own_process(name):
            os.kill(pid, signal.SIGKILL)
            while own_process(name):
                time.sleep(0.1)
    shutil.rmtree(FOLDER, ignore_errors=True)


{"start": start, "stop": stop}[sys.argv[1]]()
