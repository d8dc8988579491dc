"""The log, on standard error: lines for a person, or JSON for a collector."""

import json
import logging
import traceback
from datetime import UTC, datetime

# Only these are shown: libraries log the records that they handle.
_SHOWN = ("elek", "uvicorn.error")


class _Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry: dict[str, object] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "process": record.process,
            "message": record.getMessage(),
        }
        if record.exc_info and (error := record.exc_info[1]):
            # Not its message, which could quote a post.
            frames = traceback.extract_tb(error.__traceback__)
            entry["error"] = type(error).__name__
            entry["stack"] = [f"{each.filename}:{each.lineno} {each.name}" for each in frames]
        return json.dumps(entry, ensure_ascii=False)


def set_up(*, as_json: bool = False) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(
        _Json() if as_json else logging.Formatter("%(asctime)s %(message)s", "%H:%M:%S")
    )
    for name in _SHOWN:
        logging.getLogger(name).handlers = [handler]
    logging.getLogger("elek").setLevel(logging.INFO)


def are_json() -> bool:
    return any(isinstance(each.formatter, _Json) for each in logging.getLogger("elek").handlers)
