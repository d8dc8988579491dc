"""A broker that is absent, restarts, or wants TLS and SASL."""

import socket

import pytest
import trustme

from tests import topics, toy
from tests.topics import eventually

pytestmark = pytest.mark.usefixtures("own_topics")

_LOGIN = 'org.apache.kafka.common.security.plain.PlainLoginModule required user_elek="sesame";'


@pytest.fixture(scope="module")
def guarded(local_services, tmp_path_factory):
    """A broker with a port for SASL over TLS, and one that wants a client's certificate."""
    folder = tmp_path_factory.mktemp("guarded")
    authority = trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    authority.issue_cert("client").private_key_and_cert_chain_pem.write_to_path(
        folder / "client.pem"
    )
    identity = authority.issue_cert("127.0.0.1")
    (folder / "server.pem").write_bytes(_pkcs8(identity) + identity.cert_chain_pems[0].bytes())
    ports = {"SASL_SSL": local_services.free_port(), "SSL": local_services.free_port()}
    extra = {
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": folder / "server.pem",
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": folder / "ca.pem",
        "listener.name.ssl.ssl.client.auth": "required",
        "sasl.enabled.mechanisms": "PLAIN",
        "listener.name.sasl_ssl.plain.sasl.jaas.config": _LOGIN,
    }
    with local_services.Kafka(folder, listeners=ports, extra=extra) as kafka:
        kafka.ports = ports
        yield kafka


def _pkcs8(identity):
    from cryptography.hazmat.primitives import serialization as forms

    key = forms.load_pem_private_key(identity.private_key_pem.bytes(), None)
    return key.private_bytes(forms.Encoding.PEM, forms.PrivateFormat.PKCS8, forms.NoEncryption())


@pytest.fixture
def configure(monkeypatch):
    def configure(port, **settings):
        monkeypatch.setenv("ELEK_KAFKA", f"127.0.0.1:{port}")
        for name, value in settings.items():
            monkeypatch.setenv(f"ELEK_KAFKA_{name.upper()}", str(value))

    return configure


@pytest.mark.parametrize("command", [["worker"], ["replay", "-"], ["run"]])
@pytest.mark.parametrize("listening", [False, True], ids=["refusing", "silent"])
def test_an_unreachable_broker_gives_one_line(elek, configure, command, listening):
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))
        if listening:
            own.listen()
        configure(own.getsockname()[1], timeout=1)
        [line] = elek(*command, status=1).stderr.splitlines()
    assert line.startswith("elek: cannot reach Kafka at 127.0.0.1:")


@pytest.mark.parametrize("protocol", ["SASL_SSL", "SSL"])
def test_posts_flow_over_tls(guarded, configure, elek, spawn, protocol):
    proof = {
        "SASL_SSL": {"username": "elek", "password": "sesame"},
        "SSL": {"cert_file": guarded.folder / "client.pem"},
    }
    configure(guarded.ports[protocol], ca_file=guarded.folder / "ca.pem", **proof[protocol])
    elek("replay", "-", stdin=f"text\n{toy.INSULT}\n")
    spawn("worker")
    assert eventually(lambda: topics.read("alerts"))[0]["text"] == toy.INSULT


def test_a_wrong_password_or_an_unknown_authority_is_named(guarded, configure, elek):
    configure(guarded.ports["SASL_SSL"], username="elek", password="hunter2", timeout=3)
    assert "certificate verify failed" in elek("worker", status=1).stderr
    configure(guarded.ports["SASL_SSL"], ca_file=guarded.folder / "ca.pem")
    [line] = elek("worker", status=1).stderr.splitlines()
    assert "sasl" in line.lower()
    assert "hunter2" not in line


def test_a_worker_reports_a_lost_broker_and_goes_on_when_it_is_back(guarded, configure, spawn):
    configure(guarded.port, timeout=3)
    topics.send({"id": "before", "text": toy.CLEAN})
    worker = spawn("worker")
    topics.drained()
    guarded.kill()
    eventually(lambda: "trying again" in worker.log.read_text())
    guarded.start()
    configure(guarded.port, timeout=30)
    topics.send({"id": "after", "text": toy.CLEAN})
    eventually(lambda: {v["id"] for v in topics.read("verdicts")} == {"before", "after"})
    assert "Traceback" not in worker.log.read_text()
