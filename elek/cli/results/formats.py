"""Verdicts as JSON lines, and those lines as the other formats of a result."""

import csv
import json
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from elek.core.batches import batched
from elek.core.records import Verdict

_FIRST = ("id", "flagged", "score", "label")
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"-\d+(?:\.\d+)?")
_ROW_GROUP = 16_384


def json_line(verdict: Verdict, cells: dict[str, Any] | None = None) -> bytes:
    """With `cells`, the input's own columns stand under "input"."""
    line = verdict.model_dump_json().encode()
    if cells is None:
        return line + b"\n"
    kept = json.dumps(cells, ensure_ascii=False, default=str).encode(errors="replace")
    if b"NaN" in kept or b"Infinity" in kept:
        kept = json.dumps(json.loads(kept, parse_constant=lambda _: None)).encode()
    return b'%s,"input":%s}\n' % (line[:-1], kept)


def _flat_rows(spool: Path) -> Iterator[dict[str, Any]]:
    with spool.open("rb") as lines:
        for row in map(from_json, lines):
            for group in ("categories", "input"):
                row |= {f"{group}.{name}": value for name, value in row.pop(group, {}).items()}
            yield row


def _columns(spool: Path, categories: Sequence[str]) -> dict[str, type]:
    """Each column's type. A kept column of mixed or nested values is text."""
    own = [name for name in Verdict(id="").model_dump() if name not in (*_FIRST, "categories")]
    columns: dict[str, type] = dict.fromkeys(_FIRST, str)
    columns |= {f"categories.{name}": float for name in categories} | dict.fromkeys(own, str)
    columns |= dict.fromkeys(("flagged", "partial", "replay", "notify", "language_supported"), bool)
    columns |= {"score": float, "schema": int, "spans": list}
    kinds: dict[str, set[type]] = {}
    with spool.open("rb") as lines:
        for line in lines:
            for name, value in from_json(line)["input"].items() if b',"input":' in line else ():
                too_large = type(value) is int and abs(value) >= 2**63
                kinds.setdefault(name, set()).add(str if too_large else type(value))
    for name, found in kinds.items():
        only = [kind for kind in (int, float, bool) if found - {type(None)} == {kind}]
        columns[f"input.{name}"] = only[0] if only else str
    return columns


def _text(value: object) -> str | None:
    return (
        value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    )


def _cell(value: object) -> str | None:
    text = _text(value)
    # A spreadsheet would run it. A plain negative number, such as a chat's id, is no formula.
    return f"'{text}" if text and _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def _delimited(separator: str, spool: Path, path: Path, categories: Sequence[str]) -> None:
    columns = _columns(spool, categories)
    # Without the mark, Excel shows anything but ASCII garbled.
    encoding = "utf-8-sig" if any(name.startswith("input.") for name in columns) else "utf-8"
    with path.open("w", encoding=encoding, newline="") as file:
        writer = csv.writer(file, delimiter=separator)
        writer.writerow(columns)
        writer.writerows([_cell(row.get(name)) for name in columns] for row in _flat_rows(spool))


def _parquet(spool: Path, path: Path, categories: Sequence[str]) -> None:
    import pyarrow as pa
    import pyarrow.parquet

    spans = pa.list_(pa.struct([("start", pa.int32()), ("end", pa.int32())]))
    types = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_(), list: spans}
    columns = _columns(spool, categories)
    schema = pa.schema([(name, types[kind]) for name, kind in columns.items()])
    kept_texts = [
        name for name, kind in columns.items() if kind is str and name.startswith("input.")
    ]
    with pyarrow.parquet.ParquetWriter(path, schema, compression="zstd") as writer:
        for rows in batched(_flat_rows(spool), _ROW_GROUP):
            for row in rows:
                row.update((name, _text(row.get(name))) for name in kept_texts)
            writer.write_table(pa.Table.from_pylist(rows, schema))


def _json_array(spool: Path, path: Path, _: Sequence[str]) -> None:
    with spool.open("rb") as lines, path.open("wb") as file:
        file.write(b"[")
        file.writelines(b",\n"[at == 0 :] + line.rstrip() for at, line in enumerate(lines))
        file.write(b"\n]\n")


FORMATS: dict[str, Callable[[Path, Path, Sequence[str]], None] | None] = {
    ".jsonl": None,
    ".ndjson": None,
    ".json": _json_array,
    ".csv": partial(_delimited, ","),
    ".tsv": partial(_delimited, "\t"),
    ".parquet": _parquet,
}
