"""docker-compose.yml with no Docker engine: it is valid, and each role starts as it says."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import tomli_w

from tests import topics, toy
from tests.platforms.telegram import Telegram
from tests.services.local import free_port
from tests.topics import eventually

ROOT = Path(__file__).parent.parent
ROLES = {"worker", "worker-gpu", "fetch", "alerts", "trends", "trainer", "console"}


@pytest.fixture(scope="module")
def config():
    program = ["docker-compose"] if shutil.which("docker-compose") else ["docker", "compose"]
    if not shutil.which(program[0]):
        pytest.skip("install Docker Compose")

    def config(password):
        chosen = ["--file", ROOT / "docker-compose.yml", "--env-file", os.devnull, "--profile", "*"]
        environment = {"PATH": os.environ["PATH"], "POSTGRES_PASSWORD": password}
        command = [*program, *chosen, "config", "--format", "json"]
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    return config


@pytest.fixture(scope="module")
def listed(config):
    return json.loads(config("generated").stdout)["services"]


def test_there_is_no_default_password(config):
    assert "make .env" in config("").stderr


def test_ports_are_on_loopback_and_every_service_has_a_health_check(listed):
    assert listed.keys() == ROLES | {"kafka", "redis", "postgres"}
    assert {p["host_ip"] for each in listed.values() for p in each.get("ports", ())} == {
        "127.0.0.1"
    }
    assert all(each["healthcheck"]["test"] for each in listed.values())


def test_each_role_starts_with_its_own_command_and_becomes_healthy(
    listed, cluster, on_postgres, spawn, tmp_path
):
    """Only addresses are changed, and the model is the toy one."""
    running = {}
    with Telegram() as telegram:
        (tmp_path / "elek.toml").write_text(tomli_w.dumps({"sources": [telegram.settings()]}))
        for name in ROLES:
            local = {key: os.environ[key] for key in ("ELEK_KAFKA", "ELEK_REDIS", "ELEK_DATABASE")}
            local |= {"ELEK_CONFIG": "elek.toml", "ELEK_MONITOR_HOST": "127.0.0.1"}
            local |= {"ELEK_MONITOR_PORT": str(free_port(run=4))}
            assert local.keys() <= listed[name]["environment"].keys()
            environment = os.environ | listed[name]["environment"] | local
            environment["ELEK_PORT"] = "0"
            command = [each.replace("0.0.0.0", "127.0.0.1") for each in listed[name]["command"]]
            running[name] = spawn(*command, env=environment), environment

        for name, (process, environment) in running.items():
            _, _, *arguments = listed[name]["healthcheck"]["test"]

            def healthy(process=process, environment=environment, arguments=arguments):
                assert process.poll() is None, process.log.read_text()
                check = [sys.executable, *arguments]
                return not subprocess.run(check, env=environment, capture_output=True).returncode

            eventually(healthy, 180)
        telegram.post(toy.INSULT)
        eventually(lambda: topics.count("alerts") and topics.committed("alerts") >= 2)
        for process, _ in running.values():
            process.terminate()
        for name, (process, _) in running.items():
            assert process.wait(60) == 0, f"{name}: {process.log.read_text()}"
            assert all(json.loads(line)["level"] for line in process.log.read_text().splitlines())
