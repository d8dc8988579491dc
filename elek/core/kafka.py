"""Reaching Kafka: connection settings, topics, and publishing with confirmation."""

import logging
import ssl
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple, Self

from kafka import KafkaAdminClient, KafkaProducer
from kafka.errors import KafkaError, TopicAlreadyExistsError

from elek.core.errors import BrokerError, SettingsError
from elek.core.records import Alert, DeadLetter, Label, Post, Record, Verdict
from elek.core.settings import Settings

_TOPICS: dict[type[Record], str] = {
    Post: "posts",
    Verdict: "verdicts",
    Alert: "alerts",
    Label: "labels",
    DeadLetter: "dead-letters",
}
_RETENTION_MS = 7 * 24 * 3600 * 1000
_DELIVERY_SECONDS = 45


class Group(NamedTuple):
    """A consumer group, and the records whose topics it reads."""

    name: str
    kinds: tuple[type[Record], ...]


WORKERS = Group("workers", (Post,))
RECORDERS = Group("alerts", (Alert, Label, Verdict))
TRENDS = Group("trends", (Verdict,))
REPLAYERS = Group("replays", (DeadLetter,))


class _FirstComplaint(logging.Handler):
    """kafka-python logs why a connection failed, and then raises a bare time-out."""

    cause: BaseException | None = None

    def emit(self, record: logging.LogRecord) -> None:
        causes = (value for value in record.args or () if isinstance(value, BaseException))
        self.cause = self.cause or next(causes, None)


class Broker:
    """One cluster, and elek's names on it. Nothing is contacted until it is used."""

    def __init__(self, settings: Settings) -> None:
        if settings.kafka is None:
            raise SettingsError(
                "no Kafka is configured: set ELEK_KAFKA=host:port, or use `elek run` without one"
            )
        self.settings = settings
        self.timeout_ms = int(settings.kafka_timeout * 1000)
        self.options: dict[str, Any] = {
            "bootstrap_servers": settings.kafka.split(","),
            "bootstrap_timeout_ms": self.timeout_ms,
            "reconnect_backoff_max_ms": 2000,
            **_security(settings),
        }

    def name(self, suffix: str) -> str:
        """A topic's or a consumer group's full name."""
        return f"{self.settings.topic_prefix}.{suffix}"

    def topic(self, kind: type[Record]) -> str:
        return self.name(_TOPICS[kind])

    @contextmanager
    def attempt(self, action: str) -> Iterator[None]:
        """Turn the client's errors into one line: "cannot <action> Kafka at ...: <cause>"."""
        complaint = _FirstComplaint(logging.WARNING)
        logging.getLogger("kafka.net").addHandler(complaint)
        try:
            yield
        except KafkaError as error:
            cause = " ".join(str(complaint.cause or error).split())
            if "disconnected" in cause:
                cause += "; a broker hangs up so when it stops, or on wrong TLS or SASL settings"
            raise BrokerError(f"cannot {action} Kafka at {self.settings.kafka}: {cause}") from error
        finally:
            logging.getLogger("kafka.net").removeHandler(complaint)

    def create_topics(self) -> None:
        """Create those that are missing. Topics that exist keep their settings."""
        with self.attempt("reach"):
            admin = KafkaAdminClient(**self.options, request_timeout_ms=self.timeout_ms)
        with self.attempt("create topics on"), admin:
            layout = {
                "num_partitions": self.settings.kafka_partitions,
                "configs": {"retention.ms": str(_RETENTION_MS)},
            }
            missing = sorted({self.topic(kind) for kind in _TOPICS} - set(admin.list_topics()))
            for topic in missing:
                with suppress(TopicAlreadyExistsError):
                    admin.create_topics({topic: layout})
            admin.wait_for_topics(missing, self.timeout_ms)

    def layout(self, kind: type[Record]) -> tuple[int, int]:
        """How many partitions a topic has, and how many copies of each."""
        with self.attempt("reach"), KafkaAdminClient(**self.options) as admin:
            [topic] = admin.describe_topics([self.topic(kind)])
        return len(topic["partitions"]), len(topic["partitions"][0]["replica_nodes"])


def _security(settings: Settings) -> dict[str, Any]:
    """TLS is on whenever a password or a certificate is given, unless it is turned off."""
    sasl = settings.kafka_username is not None
    if sasl != (settings.kafka_password is not None):
        raise SettingsError("kafka_username and kafka_password must be set together")
    tls = settings.kafka_tls
    if tls is None:
        tls = bool(sasl or settings.kafka_ca_file or settings.kafka_cert_file)
    options: dict[str, Any] = {
        "security_protocol": "SASL_" * sasl + ("SSL" if tls else "PLAINTEXT")
    }
    if tls:
        try:
            options["ssl_context"] = ssl.create_default_context(cafile=settings.kafka_ca_file)
            if settings.kafka_cert_file:
                options["ssl_context"].load_cert_chain(
                    settings.kafka_cert_file, settings.kafka_key_file
                )
        except OSError as error:
            raise SettingsError(f"cannot use the certificate files for Kafka: {error}") from None
    if settings.kafka_password:
        options |= {
            "sasl_mechanism": settings.kafka_sasl,
            "sasl_plain_username": settings.kafka_username,
            "sasl_plain_password": settings.kafka_password.get_secret_value(),
        }
    return options


class KafkaSink:
    """Publishes each record to the topic of its kind, creating the topics first."""

    def __init__(self, broker: Broker) -> None:
        self._broker = broker
        broker.create_topics()
        with broker.attempt("reach"):
            self._producer = KafkaProducer(
                **broker.options,
                acks="all",
                # `publish` flushes. Until then, sending would only cut its records into small lots.
                linger_ms=1000,
                batch_size=1 << 19,
                max_block_ms=broker.timeout_ms,
                delivery_timeout_ms=_DELIVERY_SECONDS * 1000,
                allow_auto_create_topics=False,
            )

    def publish(self, records: Sequence[Record]) -> None:
        with self._broker.attempt("publish to"):
            topics = {kind: self._broker.topic(kind) for kind in set(map(type, records))}
            places = len(self._producer.partitions_for(topics[Verdict])) if Verdict in topics else 0
            receipts = [self._send(record, topics[type(record)], places) for record in records]
            self._producer.flush(_DELIVERY_SECONDS + 5)
            # A flush also ends when a record has failed for good.
            for receipt in receipts:
                if not receipt.succeeded():
                    receipt.get(timeout=1)

    def _send(self, record: Record, topic: str, verdict_partitions: int) -> Any:
        partition = None
        if type(record) is Verdict:
            # A channel's verdicts stay together, so that `elek trends` needs no second topic.
            place = zlib.crc32(f"{record.source} {record.channel}".encode())
            partition = place % verdict_partitions
        content = record.__pydantic_serializer__.to_json(record)
        return self._producer.send(topic, content, record.key, partition=partition)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._producer.close(timeout=1)
