"""Records as rows."""

import json
from datetime import datetime
from typing import Any

from elek.core.records import Alert, DeadLetter, Label, Verdict, digest


def key_of(*parts: object) -> str:
    return digest(json.dumps(parts))


def subject(source: str | None, channel: str | None, text: str) -> str:
    """One text in one channel, which is what a label is about."""
    return key_of(source, channel, digest(text))


def row_id(event_id: str) -> str:
    """elek's own event ids are kept as they are. Another producer's may be any text."""
    return event_id if len(event_id) == 32 and event_id.isalnum() else digest(event_id)


def posted(record: Verdict, now: datetime) -> float:
    """The post's own time where it has one. A clock that runs ahead is not believed."""
    return min(record.created_at or now, now).timestamp()


def about_post(record: Verdict | Label) -> dict[str, Any]:
    return {
        "source": record.source,
        "channel": record.channel,
        "post": record.id,
        "author": record.author,
        "text_hash": record.text_hash if isinstance(record, Verdict) else digest(record.text or ""),
    }


def row(record: Verdict | DeadLetter, now: datetime) -> dict[str, Any]:
    # A dead letter's bytes may hold a text that nobody has flagged.
    fields = record.model_dump(mode="json", exclude={"record"})
    event_id = getattr(record, "event_id", None) or digest(record.model_dump_json())
    columns = {"id": row_id(event_id), "stored_at": now, "record": fields}
    if isinstance(record, Verdict):
        columns |= about_post(record)
    if isinstance(record, Alert):
        fields["event_id"] = event_id
        columns |= {
            "pile": (record.sampled or "unsure") if record.kind == "sample" else record.kind,
            "posted": posted(record, now),
            "label": record.label,
            "language": record.language,
            "score": record.score,
            "ruled": record.rule is not None,
            "subject": subject(record.source, record.channel, record.text),
            "decision": record.label if record.decided else None,
        }
    return columns
