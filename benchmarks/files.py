"""How fast archives are read.

    python benchmarks/files.py CORPORA

The rows are the first four words of positive Kazakh reviews, as short as chat lines.
"""

import csv
import json
import os
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path

import pyarrow
import pyarrow.parquet

from elek.producers.files.archive import Archive
from elek.producers.files.opening import zstd
from elek.trainer.corpora import catalogue

READ_ROWS = 200_000


def rows(texts: list[str], count: int) -> Iterator[dict[str, str]]:
    for number, text in zip(range(count), cycle(texts)):
        yield {
            "id": str(number),
            "author": f"user{number % 997}",
            "text": f"{' '.join(text.split()[:4])} {number}",
        }


def write(path: Path, content: Iterator[dict[str, str]]) -> Path:
    if path.suffix == ".parquet":
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(list(content)), path)
        return path
    with (zstd.open if path.suffix == ".zst" else open)(path, "wt", encoding="utf-8") as file:
        if path.suffix == ".csv":
            csv.writer(file).writerows([("id", "author", "text"), *(r.values() for r in content)])
        else:
            file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in content)
    return path


def main(corpora: Path, folder: Path) -> None:
    texts = [row.text for row in catalogue.read_one("kk_kazsandra", corpora) if row.split == "test"]
    print("| Reading alone | Rows a second |\n|---|---|")
    for suffix in ("csv", "jsonl", "jsonl.zst", "parquet"):
        archive = Archive(write(folder / f"read.{suffix}", rows(texts, READ_ROWS)))
        started = time.perf_counter()
        assert sum(entry.error is None for entry in archive.entries()) == READ_ROWS
        print(f"| .{suffix} | {READ_ROWS / (time.perf_counter() - started):,.0f} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["ELEK_HOME"] = scratch
        main(Path(sys.argv[1]), Path(scratch))
