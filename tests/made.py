"""Records as the inference stage would make them, and what a store then holds."""

import sqlalchemy as sa

from elek.core.records import Alert, Label, Post, Verdict, digest
from elek.core.settings import Settings
from elek.core.store import METADATA, Store


def verdict(id_, text="zorblat", score=0.9, label="bullying", **fields):
    post = Post(id=str(id_), text=text, **({"source": "telegram", "channel": "-1"} | fields))
    flagged = score >= 0.5
    return Verdict.of(
        post,
        flagged=flagged,
        score=score,
        label=label if flagged else "neutral",
        categories={label: score},
        language="en",
        language_supported=True,
        fingerprint=digest(text),
    )


def alert(id_, text="zorblat", *, sampled=None, spans=(), url=None, **fields):
    shown = {"text": text, "url": url, "sampled": sampled, "kind": "sample" if sampled else "flag"}
    stretches = [{"start": start, "end": end} for start, end in spans]
    return Alert(**vars(verdict(id_, text, **fields)) | shown | {"spans": stretches})


def label(of, name, reviewer="dana", **fields):
    about = {"event_id": of.event_id} if isinstance(of, Verdict) else {"text": of}
    return Label(label=name, retract=name is None, reviewer=reviewer, **about, **fields)


def open_store(**listeners):
    return Store.open(Settings.load(), **listeners)


def rows(table):
    with open_store() as store, store.database.reading() as connection:
        return connection.execute(sa.select(METADATA.tables[table])).all()


def records(table):
    return [row.record for row in rows(table)]


def publish(*given):
    with open_store() as store:
        store.publish(given)
