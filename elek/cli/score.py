"""`elek score`."""

import sys
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from elek.cli import options

if TYPE_CHECKING:
    from elek.producers.files.archive import Archive, Entry


def score(
    files: options.Files = None,
    *,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="OUT", help="A .jsonl, .json, .csv, .tsv or .parquet file."
        ),
    ] = None,
    text: Annotated[
        list[str] | None, typer.Option(help="Score this text instead of files.")
    ] = None,
    keep: Annotated[
        bool, typer.Option("--keep-columns", help="Carry the input's columns into the result.")
    ] = False,
    text_column: options.TextColumn = None,
    encoding: options.Encoding = None,
    model: options.Model = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Give one verdict for each row, in order. With -o, a run that was cut short resumes."""
    from elek.cli import display
    from elek.cli.results import scoring, spool
    from elek.cli.wiring import load_judge
    from elek.core.authors import Authors
    from elek.core.errors import InputError, SettingsError
    from elek.core.records import Post, Verdict
    from elek.core.settings import Settings
    from elek.producers.files.archive import Entry

    if bool(files) == (text is not None):
        raise SettingsError('give files to score, or else --text "..."')
    settings = Settings.load()
    archives = options.archives(files, text_column, encoding)
    if output:
        spool.check(output, [archive.path for archive in archives], overwrite=overwrite)
    typed = [
        Entry(Post(id=str(at), text=each), "", {"text": each})
        for at, each in enumerate(text or (), 1)
    ]
    # A file that cannot be used is refused at once, not after the files before it.
    for archive in archives:
        if archive.fingerprint():
            next(archive.entries(), None)

    judge, summary = load_judge(model, settings), scoring.Summary()
    moderator = judge.moderator

    def results() -> Iterator[scoring.Scored]:
        batches = filter(None, chain([typed], _batches(archives, skip=summary.rows)))
        yield from scoring.scored(batches, judge, Authors(settings), summary)

    if output:
        inputs = [archive.fingerprint() for archive in archives]
        job = repr((inputs, keep, moderator.version, moderator.policy, settings.cascade))
        categories = moderator.policy.labels.categories
        with spool.spooled(output, job if inputs and all(inputs) else None, categories) as file:
            for line in spool.finished_lines(file):
                summary.add(Verdict.model_validate_json(line))
            if summary.rows:
                display.notes.print(f"resuming after {summary.rows:,} rows")
            scoring.write_lines(scoring.with_progress(results(), archives), file, keep=keep)
    elif sys.stdout.isatty():
        scoring.write_table(results())
    else:
        scoring.write_lines(
            scoring.with_progress(results(), archives), sys.stdout.buffer, keep=keep
        )

    if files:
        described = summary.describe(sum(archive.textless for archive in archives))
        display.notes.print(*map(display.plain, described.splitlines()), sep="\n")
    if summary.errors and summary.errors == summary.rows:
        raise InputError(f"no row could be scored: {summary.first_error}")


def _batches(archives: Sequence["Archive"], skip: int) -> Iterator[list["Entry"]]:
    from elek.producers.files.source import batches

    for batch in chain.from_iterable(map(batches, archives)):
        yield batch[skip:]
        skip = max(skip - len(batch), 0)
