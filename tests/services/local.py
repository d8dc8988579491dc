"""Kafka, Redis and PostgreSQL as processes of this machine, listening on loopback only."""

import hashlib
import os
import random
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import platformdirs
import psycopg
import redis
from kafka import KafkaAdminClient
from kafka.errors import KafkaError

POM = Path(__file__).with_name("pom.xml")
_NEEDS = {"java": "Java 17 or later", "mvn": "Maven", "redis-server": "redis-server"}


def missing():
    """What to install, or nothing."""
    lacking = [name for program, name in _NEEDS.items() if not shutil.which(program)]
    return lacking and f"install {', '.join(lacking)} (apt install default-jre maven redis-server)"


def free_port(run=1):
    """The first of `run` in a row. They are below those that the system hands to clients."""
    while True:
        first = random.SystemRandom().randrange(10_000, 32_000)
        with suppress(OSError):
            for port in range(first, first + run):
                socket.create_server(("127.0.0.1", port)).close()
            return first


def _jars():
    folder = platformdirs.user_cache_path("elek-tests") / hashlib.md5(POM.read_bytes()).hexdigest()
    if not folder.exists():
        partial = folder.with_suffix(".partial")
        partial.mkdir(parents=True, exist_ok=True)
        shutil.copy(POM, partial)
        fetch = ["mvn", "-q", "-B", "dependency:copy-dependencies", "-DoutputDirectory=."]
        subprocess.run(fetch, cwd=partial, check=True)
        partial.rename(folder)
    return f"{folder}/*"


class _Server:
    """Can be killed and started again, on the same port and with the same data."""

    user = None

    def __init__(self, folder, port=None):
        self.folder = folder.resolve()
        self.folder.mkdir(parents=True, exist_ok=True)
        self.port = port or free_port()
        self.address = f"127.0.0.1:{self.port}"

    def start(self):
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(
                self.command(),
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                user=self.user,
            )
        deadline = time.monotonic() + 120
        while not self.answers():
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.kill()
                raise RuntimeError(f"{type(self).__name__} did not start: see {self.folder}/log")
            time.sleep(0.1)
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()


class Redis(_Server):
    @property
    def url(self):
        return f"redis://{self.address}"

    def command(self):
        return ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]

    def answers(self):
        try:
            with redis.Redis.from_url(self.url, retry=None) as client:
                return client.ping()
        except redis.RedisError:
            return False


def postgres_programs():
    """Their folder, or None. Debian keeps them off the path."""
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
    )
    return found and Path(found).parent


class Postgres(_Server):
    """It refuses to run as root, and so needs a folder that another user can reach."""

    def __init__(self):
        super().__init__(Path(tempfile.mkdtemp(prefix="elek-postgres-")))
        if os.geteuid() == 0:
            self.user = "nobody"
            shutil.chown(self.folder, self.user)
        self.url = f"postgresql://elek@{self.address}/postgres"
        setting_up = [
            postgres_programs() / "initdb",
            "-U",
            "elek",
            "-E",
            "UTF8",
            "--no-sync",
            "data",
        ]
        subprocess.run(setting_up, cwd=self.folder, user=self.user, check=True, capture_output=True)

    def command(self):
        where = ["-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        return [postgres_programs() / "postgres", "-D", "data", "-F", *where]

    def answers(self):
        try:
            with psycopg.connect(self.url, connect_timeout=2):
                return True
        except psycopg.OperationalError:
            return False

    def kill(self):
        """As a crash, but with its children gone too."""
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait()

    def __exit__(self, *_):
        self.kill()
        shutil.rmtree(self.folder)


class Kafka(_Server):
    """One KRaft node. `listeners` adds ports by security protocol, and `extra` their settings."""

    def __init__(self, folder, port=None, listeners=None, extra=None):
        super().__init__(folder, port)
        controller = f"127.0.0.1:{free_port()}"
        ports = {"PLAINTEXT": self.port, **(listeners or {})}
        advertised = ",".join(f"{protocol}://127.0.0.1:{at}" for protocol, at in ports.items())
        properties = {
            "node.id": 1,
            "process.roles": "broker,controller",
            "listeners": f"{advertised},CONTROLLER://{controller}",
            "advertised.listeners": advertised,
            "listener.security.protocol.map": ",".join(
                ["CONTROLLER:PLAINTEXT", *(f"{protocol}:{protocol}" for protocol in ports)]
            ),
            "controller.listener.names": "CONTROLLER",
            "controller.quorum.voters": f"1@{controller}",
            "log.dirs": self.folder / "data",
            "offsets.topic.replication.factor": 1,
            "offsets.topic.num.partitions": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "group.initial.rebalance.delay.ms": 0,
            **(extra or {}),
        }
        self._file = self.folder / "server.properties"
        self._file.write_text("".join(f"{key}={value}\n" for key, value in properties.items()))
        self._java = ["java", "-Xmx512m", "-XX:TieredStopAtLevel=1", "-cp", _jars()]
        storage = ["kafka.tools.StorageTool", "format", "-g", "-t", "ZWxlay10ZXN0LWJyb2tlcg"]
        subprocess.run([*self._java, *storage, "-c", self._file], check=True, capture_output=True)

    def command(self):
        return [*self._java, "kafka.Kafka", self._file]

    def answers(self):
        try:
            socket.create_connection(("127.0.0.1", self.port), timeout=1).close()
            with KafkaAdminClient(bootstrap_servers=self.address, bootstrap_timeout_ms=2000):
                return True
        except (OSError, KafkaError):
            return False
