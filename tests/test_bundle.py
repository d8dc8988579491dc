import hashlib
import json
import shutil

import pytest
from safetensors.numpy import load_file, save

from elek import ElekError, Moderator
from elek.models import hub
from elek.models.bundle import Bundle
from tests import toy


@pytest.fixture
def copy(bundle, tmp_path):
    return shutil.copytree(bundle, tmp_path / "copy")


def test_a_bundle_is_json_and_safetensors_and_stands_alone(bundle, copy):
    assert {path.suffix for path in bundle.iterdir()} == {".json", ".safetensors"}
    assert Moderator.load(copy).score([toy.INSULT]) == Moderator.load(bundle).score([toy.INSULT])


@pytest.mark.parametrize("name", ["svm-rf.safetensors", "bert-lstm.safetensors", "tokenizer.json"])
def test_a_damaged_or_missing_file_is_named(copy, name):
    content = (copy / name).read_bytes()
    (copy / name).write_bytes(content[:-1] + bytes([content[-1] ^ 1]))
    with pytest.raises(ElekError, match=f"{name} is damaged"):
        Moderator.load(copy)
    (copy / name).unlink()
    with pytest.raises(ElekError, match=f"not a whole model bundle.*{name}"):
        Moderator.load(copy)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 4, "novel": 1}, "format version 4.*upgrade elek"),
        ({"normaliser": 2}, "normaliser version 2"),
        ({"threshold": "high"}, "damaged: threshold"),
        ({"files": {"../secret": "0"}}, "damaged: files"),
    ],
)
def test_a_manifest_that_cannot_be_trusted_is_refused(copy, change, message):
    manifest = copy / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | change))
    with pytest.raises(ElekError, match=message):
        Moderator.load(copy)


def test_indices_that_lead_outside_their_arrays_are_refused(light_bundle, tmp_path):
    arrays = load_file(light_bundle / "svm-rf.safetensors")
    arrays["forest_nodes"][0, 1] = 10**9
    Bundle.write(tmp_path, Bundle.open(light_bundle).manifest, {"svm-rf.safetensors": save(arrays)})
    with pytest.raises(ElekError, match="out of range"):
        Moderator.load(tmp_path)


def test_an_unknown_model_is_named():
    with pytest.raises(ElekError, match="there is no model v7"):
        Moderator.load("v7")


def test_a_file_from_the_hub_is_checked(tmp_path, monkeypatch):
    (tmp_path / "file").write_bytes(b"weights")
    monkeypatch.setattr(hub, "download", lambda *_: tmp_path / "file")
    checksums = {"good": hashlib.sha256(b"weights").hexdigest(), "bad": "0" * 64}
    pinned = hub.Pinned(repository="a/b", revision="c", checksums=checksums)
    assert pinned.fetch("good") == tmp_path / "file"
    with pytest.raises(ElekError, match="fails its checksum"):
        pinned.fetch("bad")
