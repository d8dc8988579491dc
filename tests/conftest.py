import os
import subprocess
import sys
import uuid
from dataclasses import replace
from pathlib import Path

import psycopg
import pytest
import tomli_w
import torch
from hypothesis import settings

from elek.trainer import recipes
from elek.trainer.dataset import Dataset
from elek.trainer.run import Run
from elek.trainer.train import train
from tests import services as real
from tests import toy

if not torch.cuda.is_available():
    os.environ["TRITON_INTERPRET"] = "1"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"skipped under CI: {report.longrepr[-1]}"
    return report


@pytest.fixture(scope="session", autouse=True)
def _no_settings_of_the_user(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("ELEK_")]:
            patch.delenv(name)
        patch.chdir(tmp_path_factory.mktemp("start"))
        yield


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("ELEK_HOME", str(tmp_path / "home"))
    # Tests of samples ask for them.
    monkeypatch.setenv("ELEK_SAMPLE_RATE", "0")
    monkeypatch.setenv("ELEK_SAMPLE_UNSURE", "false")
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("encoder")
    toy.save_encoder(folder)
    return folder


@pytest.fixture(scope="session")
def recipe(encoder):
    return recipes.Recipe(
        recipes.BertLstmRecipe(encoder=str(encoder), epochs=2, encoder_rate=2e-3, head_rate=3e-3),
        recipes.SvmRfRecipe(hash_bits=14, trees=8, forest_features=100),
    )


@pytest.fixture(scope="session")
def toy_data():
    """Multi-label, because one row has both labels."""
    corpus = toy.corpus([*toy.labelled(2000), ("zorblat krexx", "bullying|threat")])
    return Dataset.of(corpus.rows, corpus.labels)


@pytest.fixture(scope="session")
def bundle(toy_data, recipe, tmp_path_factory):
    """The folder of a toy model with both methods."""
    return train(Run(toy_data, recipe, tmp_path_factory.mktemp("toy"))).folder


@pytest.fixture(scope="session")
def light_bundle(toy_data, recipe, tmp_path_factory):
    """SVM-RF alone: a process that loads it does not wait for torch."""
    alone = replace(recipe, bert_lstm=None)
    return train(Run(toy_data, alone, tmp_path_factory.mktemp("light"))).folder


@pytest.fixture(scope="session")
def corpora(pytestconfig):
    if "TEST_CORPORA" not in os.environ:
        pytest.skip("set TEST_CORPORA to a folder of the public corpora (docs/development.md)")
    return pytestconfig.invocation_params.dir / Path(os.environ["TEST_CORPORA"])


@pytest.fixture(scope="session")
def local_services():
    """For tests that kill a server or set one up in their own way."""
    if advice := real.local.missing():
        pytest.skip(advice)
    return real.local


@pytest.fixture(scope="session")
def services(tmp_path_factory):
    if real.docker_runs():
        running = real.in_containers()
    elif advice := real.local.missing():
        pytest.skip(f"start Docker, or {advice}")
    else:
        running = real.as_processes(tmp_path_factory.mktemp("services"))
    with running as addresses:
        yield addresses


@pytest.fixture(scope="session")
def postgres():
    if not (real.docker_runs() or real.local.postgres_programs()):
        pytest.skip("start Docker, or install PostgreSQL (apt install postgresql)")
    with real.postgres() as url:
        yield url


@pytest.fixture
def on_postgres(postgres, monkeypatch):
    """Point elek's settings at an empty database."""
    name = f"test_{uuid.uuid4().hex[:8]}"
    with psycopg.connect(postgres, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    monkeypatch.setenv("ELEK_DATABASE", f"{postgres.rpartition('/')[0]}/{name}")


@pytest.fixture(params=["sqlite", "postgresql"])
def either_database(request):
    if request.param == "postgresql":
        request.getfixturevalue("on_postgres")


@pytest.fixture
def configure(tmp_path):
    """Write elek.toml."""
    return lambda **keys: (tmp_path / "elek.toml").write_text(tomli_w.dumps(keys), encoding="utf-8")


@pytest.fixture
def own_topics(monkeypatch, light_bundle):
    monkeypatch.setenv("ELEK_TOPIC_PREFIX", f"test-{uuid.uuid4().hex[:8]}")
    monkeypatch.setenv("ELEK_KAFKA_PARTITIONS", "4")
    monkeypatch.setenv("ELEK_MODEL", str(light_bundle))


@pytest.fixture
def cluster(services, own_topics, monkeypatch):
    """Point elek's settings, here and in child processes, at the real services."""
    monkeypatch.setenv("ELEK_KAFKA", services.kafka)
    monkeypatch.setenv("ELEK_REDIS", services.redis)
    return services


@pytest.fixture
def elek():
    """Run the command as a user would, and check its exit status."""

    def run(*arguments, status=0, stdin=""):
        command = [sys.executable, "-m", "elek", *map(str, arguments)]
        done = subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8")
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run


@pytest.fixture
def spawn(tmp_path):
    """Start the command in the background. Its output is in `.log`; the test's end kills it."""
    started = []

    def start(*arguments, **options):
        log = tmp_path / f"process-{len(started)}.log"
        with log.open("wb") as file:
            command = [sys.executable, "-m", "elek", *map(str, arguments)]
            started.append(subprocess.Popen(command, stdout=file, stderr=file, **options))
        started[-1].log = log
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()
