"""Real servers for tests: in containers where Docker runs, otherwise as local processes."""

from contextlib import closing, contextmanager
from typing import NamedTuple

import docker

from tests.services import local


class Services(NamedTuple):
    kafka: str
    redis: str


def docker_runs():
    try:
        with closing(docker.from_env()) as client:
            return client.ping()
    except docker.errors.DockerException:
        return False


@contextmanager
def in_containers():
    from testcontainers.community.kafka import KafkaContainer
    from testcontainers.community.redis import RedisContainer

    with KafkaContainer().with_kraft() as kafka, RedisContainer("redis:8-alpine") as redis:
        address = f"{redis.get_container_host_ip()}:{redis.get_exposed_port(6379)}"
        yield Services(kafka.get_bootstrap_server(), f"redis://{address}")


@contextmanager
def postgres():
    """Its URL."""
    if docker_runs():
        from testcontainers.community.postgres import PostgresContainer

        with PostgresContainer("postgres:17-alpine", driver=None) as container:
            yield container.get_connection_url()
    else:
        with local.Postgres() as server:
            yield server.url


@contextmanager
def as_processes(folder):
    with local.Kafka(folder / "kafka") as kafka, local.Redis(folder / "redis") as redis:
        yield Services(kafka.address, redis.url)
