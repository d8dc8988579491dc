"""`elek score`."""

from collections import Counter
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from elek.cli import options


def score(
    files: options.Files = None,
    *,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="OUT", help="A .jsonl, .csv or .tsv file."),
    ] = None,
    text: Annotated[
        list[str] | None, typer.Option(help="Score this text instead of files.")
    ] = None,
    text_column: options.TextColumn = None,
    encoding: options.Encoding = None,
    model: options.Model = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Give one verdict for each row, in order."""
    from elek.cli import display, outputs
    from elek.core.authors import Authors
    from elek.core.errors import InputError, SettingsError
    from elek.core.records import Post, Verdict
    from elek.core.settings import Settings
    from elek.models.moderator import Moderator
    from elek.producers.files.archive import Entry
    from elek.producers.files.source import batches
    from elek.workers import cache

    if bool(files) == (text is not None):
        raise SettingsError('give files to score, or else --text "..."')
    settings = Settings.load()
    archives = options.archives(files, text_column, encoding)
    if output:
        outputs.check(output, files or [], overwrite=overwrite)
    typed = [
        Entry(Post(id=str(at), text=each), "--text", {}) for at, each in enumerate(text or (), 1)
    ]
    rest = filter(None, chain.from_iterable(map(batches, archives)))
    # Read before the model loads, so that a file that cannot be used is refused at once.
    first = typed or next(rest, [])

    moderator = Moderator.load(model, settings=settings, cache=cache.configured(settings))
    authors = Authors(settings)
    counts: Counter[str] = Counter()
    with outputs.opened(output, moderator.policy.labels.categories) as write:
        for batch in chain([first], rest):
            posts = [authors.hide(entry.post) for entry in batch]
            verdicts = list(
                moderator.moderate(
                    Verdict.of(post, error=f"{entry.origin}: {entry.error}")
                    if entry.error
                    else post
                    for entry, post in zip(batch, posts, strict=True)
                )
            )
            write(verdicts, [post.text for post in posts])
            counts.update(
                "error" if v.error else "flagged" if v.flagged else "clean" for v in verdicts
            )
        if counts["error"] and counts["error"] == counts.total():
            raise InputError(f"no row could be scored: {verdicts[0].error}")
    if files:
        display.notes.print(
            f"{counts.total():,} rows: {counts['flagged']:,} flagged, "
            f"{counts['error']:,} not scored"
        )
