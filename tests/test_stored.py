"""What earlier releases wrote must go on opening. Never rewrite a file in `stored/`: add one."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from elek import Moderator
from elek.core import records
from elek.core.store import outbox
from elek.core.store.overview import overview
from tests import made

STORED = Path(__file__).parent / "stored"


@pytest.mark.parametrize("number", [1, 2, 3])
def test_a_bundle_gives_the_scores_that_it_gave(number):
    expected = json.loads((STORED / f"bundle-{number}-scores.json").read_bytes())
    moderator = Moderator.load(STORED / f"bundle-{number}", precision="fp32", cascade=False)
    assert moderator.bundle.manifest.format == number
    scores = [verdict.score for verdict in moderator.score(expected)]
    assert scores == pytest.approx(list(expected.values()), abs=1e-5)


def test_topic_records_are_read_whole():
    kept = json.loads((STORED / "records-1.json").read_bytes())
    assert len(kept) == 5
    for kind, fields in kept.items():
        assert (
            getattr(records, kind).parse(fields).model_dump(mode="json").items() >= fields.items()
        )


def test_a_store_of_revision_4_opens_whole(tmp_path):
    (tmp_path / "home").mkdir()
    with closing(sqlite3.connect(tmp_path / "home/elek.db")) as old:
        old.executescript((STORED / "store-0004.sql").read_text("utf-8"))
    with made.open_store() as store:
        assert store.cursor("telegram:bot:7001") == '{"offset":5}'
        assert overview(store.database, None).flags == (1, 1)
        assert [each.waiting for each in outbox.backlogs(store.database).values()] == [2]
        assert len(list(store.dead_letters())) == 1
    assert [label["label"] for label in made.records("labels")] == ["threat"]
