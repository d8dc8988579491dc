"""Scoring entries in order, writing them out, and keeping count."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from typing import BinaryIO

from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from elek.cli import display
from elek.cli.results.formats import json_line
from elek.core.authors import Authors
from elek.core.records import Verdict
from elek.producers.files.archive import Archive, Entry
from elek.workers.judge import Judge

Scored = list[tuple[Verdict, Entry]]

_LOG_EVERY = 30.0


@dataclass
class Summary:
    rows: int = 0
    labels: Counter[str] = field(default_factory=Counter)
    """Of the flagged rows."""
    errors: int = 0
    first_error: str | None = None
    unsupported: int = 0

    def add(self, verdict: Verdict) -> None:
        self.rows += 1
        if verdict.flagged:
            self.labels[str(verdict.label)] += 1
        self.errors += verdict.error is not None
        self.first_error = self.first_error or verdict.error
        self.unsupported += verdict.language_supported is False

    def describe(self, textless: int) -> str:
        labels = ", ".join(f"{count:,} {label}" for label, count in self.labels.most_common())
        lines = [
            f"{self.rows:,} rows: {self.labels.total():,} flagged" + (labels and f" ({labels})")
        ]
        counted = {
            f"not scored; the first: {self.first_error}": self.errors,
            "in languages that the model does not know": self.unsupported,
            "messages had no text, and have no row": textless,
        }
        return "\n".join(lines + [f"{count:,} {what}" for what, count in counted.items() if count])


def scored(
    batches: Iterable[list[Entry]], judge: Judge, authors: Authors, summary: Summary
) -> Iterator[Scored]:
    for batch in batches:
        posts = [authors.hide(entry.post) for entry in batch]
        verdicts = judge.moderate(
            [
                Verdict.of(post, error=f"{entry.origin}: {entry.error}") if entry.error else post
                for entry, post in zip(batch, posts, strict=True)
            ]
        )
        for verdict in verdicts:
            summary.add(verdict)
        yield list(zip(verdicts, batch, strict=True))


def with_progress(batches: Iterable[Scored], archives: Sequence[Archive]) -> Iterator[Scored]:
    """A bar on a terminal, and elsewhere a line now and then. Both give the time left."""
    sizes = [archive.path.stat().st_size if archive.fingerprint() else 0 for archive in archives]
    columns = (
        BarColumn(),
        TaskProgressColumn(),
        TextColumn("{task.description}"),
        TimeRemainingColumn(),
    )
    terminal = display.notes.is_terminal
    bar = Progress(
        *columns, console=display.notes, transient=True, disable=not terminal, redirect_stdout=False
    )
    with bar:
        task = bar.add_task("", total=sum(sizes) or None, start=False)
        rows, logged = 0, time.monotonic()
        for batch in batches:
            read = sum(size * archive.done for size, archive in zip(sizes, archives, strict=True))
            if not rows:  # What an earlier run did must not count towards the speed.
                bar.reset(task, completed=int(read))
            rows += len(batch)
            bar.update(task, completed=read, description=f"{rows:,} rows")
            if not terminal and time.monotonic() - logged > _LOG_EVERY:
                state, logged = bar.tasks[0], time.monotonic()
                left = (
                    state.time_remaining
                    and f", {state.percentage:.0f}%, {timedelta(seconds=state.time_remaining)} left"
                )
                display.notes.print(f"{rows:,} rows{left or ''}")
            yield batch


def write_lines(batches: Iterable[Scored], file: BinaryIO, *, keep: bool) -> None:
    for batch in batches:
        file.write(b"".join(json_line(v, entry.cells if keep else None) for v, entry in batch))
        file.flush()


def write_table(batches: Iterable[Scored]) -> None:
    for number, batch in enumerate(batches):
        table = display.verdict_table(header=number == 0)
        for verdict, entry in batch:
            display.add_verdict(table, verdict, entry.text)
        display.out.print(table)
