"""`elek label`."""

import getpass
import logging
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any

import typer

from elek.cli import options

if TYPE_CHECKING:
    from elek.core.records import Label
    from elek.models.labels import Labels
    from elek.producers.files.archive import Entry


_ABOUT_TEXT = ("event_id", "source", "channel", "id", "author", "reviewer")

log = logging.getLogger(__name__)


def label(
    files: options.Files = None,
    *,
    reviewer: Annotated[
        str | None, typer.Option(metavar="NAME", help="Whose labels they are (default: you).")
    ] = None,
    channel: Annotated[
        str | None, typer.Option(metavar="ID", help="For rows that name none (default: all).")
    ] = None,
    retract: Annotated[
        bool, typer.Option("--retract", help="Take back the reviewer's labels of these texts.")
    ] = False,
    label_column: options.LabelColumn = "label",
    text_column: options.TextColumn = None,
    encoding: options.Encoding = None,
    model: options.Model = None,
) -> None:
    """Import rows of text and label: neutral, offensive or a category.

    If a row is wrong, none is imported. --model only says which categories there are: the labels
    go into the one store, which the trainer learns from.
    """
    from elek.core.authors import Authors
    from elek.core.batches import batched
    from elek.core.errors import InputError, SettingsError
    from elek.core.settings import Settings
    from elek.core.store import Store
    from elek.models.registry import Registry

    if not files:
        raise SettingsError("give files of text and label, or - for standard input")
    settings = Settings.load()
    known, authors = Registry(settings).labels(model), Authors(settings)
    common = {"reviewer": reviewer or getpass.getuser(), "channel": channel, "via": "file"}
    entries = (e for each in options.archives(files, text_column, encoding) for e in each.entries())
    given = [*map(authors.hide, _labels(entries, common, None if retract else label_column, known))]
    if not given:
        raise InputError(f"no row has a text and a value under {label_column!r}")
    with Store.open(settings) as store:
        new = sum(store.label(batch).new for batch in batched(given))
    verb, same = "retracted" if retract else "stored", len(given) - new
    typer.echo(f"{new:,} labels {verb}" + f"; {same:,} were known already" * bool(same), err=True)


def _labels(
    entries: Iterator["Entry"], common: dict[str, Any], column: str | None, known: "Labels"
) -> Iterator["Label"]:
    """With no column, retractions."""
    from elek.core.errors import InputError
    from elek.core.records import Label

    blank = 0
    for entry in entries:
        cell = entry.cell(column) if column else None
        name = (
            "|".join(map(str, cell))
            if isinstance(cell, list)
            else str("" if cell is None else cell)
        )
        if column and not name.strip():
            blank += 1
            continue
        own = {key: value for key in _ABOUT_TEXT if (value := entry.cell(key)) not in (None, "")}
        said = {"label": name} if column else {"retract": True}
        try:
            if entry.error:
                raise InputError(entry.error)
            yield known.check(Label.parse(common | own | said | {"text": entry.text}))
        except InputError as error:
            raise InputError(f"{entry.origin}: {error}; nothing was imported") from None
    if blank:
        log.warning("%d rows have no label and are left out", blank)
