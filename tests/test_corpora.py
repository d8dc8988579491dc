import hashlib
import threading
from collections import Counter
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from elek import ElekError
from elek.cli.demo import SAMPLE
from elek.models.normalise import normalise
from elek.producers.files.archive import Archive
from elek.trainer.corpora import catalogue
from elek.trainer.dataset import ABUSE, Dataset


@pytest.fixture(scope="module")
def data(corpora):
    return Dataset.of(catalogue.read(corpora), catalogue.LABELS)


def test_official_test_splits_are_whole(data):
    sizes = Counter(row.corpus for row in data.test)
    expected = {"zh_cold": 5323, "en_dynahate_subset": 2000, "en_edos": 4000, "kk_ud_ktb": 1078}
    assert {name: sizes[name] for name in expected} == expected


def test_nothing_held_out_is_trained_or_tuned_on(data):
    used = data.train + data.dev
    held_out = [row.text for row in data.test] + [e.text for e in Archive(SAMPLE).entries()]
    assert not {normalise(text) for text in held_out} & {row.text for row in used}
    assert not {row.corpus for row in used} & {"kk_ud_ktb", "ru_ud_taiga", "zh_ud_gsdsimp"}


def test_labels_mean_no_more_than_their_corpus_says(data):
    assert not any(ABUSE in row.known for row in data.test if row.corpus == "en_edos")
    unsexist = [row for row in data.train if row.corpus == "en_edos" and not row.known["sexism"]]
    assert {row.known.get(ABUSE) for row in unsexist} == {True, False, None}
    assert not any("propaganda" in row.text for row in data.train if row.language == "kk")


@pytest.fixture
def host(tmp_path):
    (tmp_path / "site/owner/repo/abc/the data").mkdir(parents=True)
    (tmp_path / "site/owner/repo/abc/the data/rows.csv").write_bytes(b"rows")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def source(path, content):
    files = {path: hashlib.sha256(content).hexdigest()}
    return catalogue.Source(
        credit="", licence="", repository="owner/repo", commit="abc", files=files
    )


def test_a_missing_corpus_is_downloaded_from_its_pinned_commit(host, tmp_path):
    source("the data/rows.csv", b"rows").fetch(tmp_path / "corpus", host)
    assert (tmp_path / "corpus/rows.csv").read_bytes() == b"rows"


@pytest.mark.parametrize(
    ("path", "message"), [("the data/rows.csv", "pinned checksum"), ("gone.csv", "cannot download")]
)
def test_a_failed_download_leaves_nothing_behind(host, tmp_path, path, message):
    with pytest.raises(ElekError, match=message):
        source(path, b"other rows").fetch(tmp_path / "corpus", host)
    assert not list((tmp_path / "corpus").iterdir())
