"""Seeded mutations of good input. Each must give a result or one of elek's own errors, within a
cap on time and memory. `FUZZ_ROUNDS` makes it longer.
"""

import gzip
import io
import json
import os
import signal
import tracemalloc
from contextlib import contextmanager, suppress
from pathlib import Path
from random import Random

import pyarrow
import pyarrow.parquet
import pytest

from elek import ElekError
from elek.core.records import Label, Post, parse_object
from elek.models.language import detect
from elek.models.normalise import align, normalise
from elek.models.windows import cut
from elek.producers.files.archive import Archive

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "150"))
SECONDS, BYTES = 20, 200e6
SPLINTERS = [b"\0", b'"', b"\\", b"\\ud83d", b"\r", b"\n", b",", b"[" * 3000, b'{"a":' * 3000]
SPLINTERS += [b"\xff", b"9" * 5000, b"1e999", b"NaN", b"null", b"true", b"[]", b"{}", b"-1"]
LETTERS = " .*@$1aиі白\u0301\u200b\ufdfa😀🇰\ud83d'_/ǅ\0[|"

ROW = {"id": 7, "text": "сәлем", "author": "a", "created_at": "2027-01-02T03:04:05Z"}
MESSAGE = {"id": 1, "type": "message", "date": "2027-01-02T03:04:05", "text": ["a", {"text": "b"}]}


def _parquet():
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist([ROW] * 3), file := io.BytesIO())
    return file.getvalue()


FILES = {
    "a.csv": 'id,text,created_at\n1,"a, b",2027-01-02\n2,сәлем,1700000000\n'.encode(),
    "a.jsonl": (json.dumps(ROW) + "\n").encode() * 3,
    "a.jsonl.gz": gzip.compress((json.dumps(ROW) + "\n").encode() * 3, mtime=0),
    "a.json": json.dumps([ROW] * 3, indent=1).encode(),
    "result.json": json.dumps({"name": "c", "id": 5, "messages": [MESSAGE] * 2}, indent=1).encode(),
    "a.parquet": _parquet(),
}


def mutated(content, chance):
    for _ in range(chance.randint(1, 3)):
        at = chance.randint(0, len(content))
        piece = chance.choice([chance.choice(SPLINTERS), chance.randbytes(1), b""])
        content = content[:at] + piece + content[at + chance.choice([0, 0, 1, 1, 4, 30]) :]
    return content


@contextmanager
def capped():
    """In processor time, which other work on the machine does not use up."""
    before = signal.signal(signal.SIGPROF, lambda *_: pytest.fail("it takes too long"))
    signal.setitimer(signal.ITIMER_PROF, SECONDS)
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < BYTES
    finally:
        tracemalloc.stop()
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, before)


@pytest.mark.parametrize("name", FILES)
def test_archives(name):
    for seed in range(ROUNDS):
        Path(name).write_bytes(mutated(FILES[name], Random(seed)))
        with capped(), suppress(ElekError):
            for entry in Archive(Path(name)).entries():
                assert entry.error or entry.post.model_dump_json()


@pytest.mark.parametrize("kind", [Post, Label])
def test_records(kind):
    for seed in range(10 * ROUNDS):
        content = mutated(json.dumps(ROW | {"label": "threat"}).encode(), Random(seed))
        with capped(), suppress(ElekError):
            record = kind.parse(parse_object(content))
            assert kind.parse(parse_object(record.model_dump_json())) == record


def test_the_normaliser():
    for seed in range(ROUNDS):
        chance = Random(seed)
        text = "".join(chance.choices(LETTERS, k=chance.randint(1, 8)))
        text *= 100_000 // len(text) if seed % 50 == 0 else chance.randint(1, 50)
        with capped():
            read = normalise(text)
            assert detect(text)
            assert list(cut(read, 300))[-1][1] == len(read)
            assert len(text) > 1000 or align(text).text == read
