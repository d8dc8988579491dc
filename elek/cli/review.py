"""`elek serve`, `keys`, `label` and `erase`: what people do with the store."""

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

Source = Annotated[str | None, typer.Option(metavar="NAME", help="A platform, such as telegram.")]

_ABOUT_TEXT = ("event_id", "source", "channel", "id", "author", "reviewer")

log = logging.getLogger(__name__)


def serve(
    *,
    port: options.Port = None,
    host: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Instead of loopback, 127.0.0.1.")
    ] = None,
    model: options.Model = None,
) -> None:
    """Run the review console and the HTTP API."""
    from elek.cli import roles, wiring
    from elek.cli.crew import start_role

    given = {"port": port, "host": host}
    settings = start_role().override(**{k: v for k, v in given.items() if v is not None})
    with (
        roles.listening(settings) as listener,
        roles.around_store(settings, deliver=False) as (store, crew),
    ):
        assert listener
        roles.serve(
            listener, wiring.load_judge(model, settings, store, crew), store, settings, crew
        )
        crew.stop.wait()


def keys() -> None:
    """Show the token, which opens everything, and the key that may only score."""
    from elek.core.keys import ServerKeys
    from elek.core.settings import Settings

    own = ServerKeys.of(Settings.load())
    typer.echo(f"token    {own.full}\nscoring  {own.scoring}")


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

    If a row is wrong, none is imported.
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
    verb = "retracted" if retract else "stored"
    typer.echo(f"{new:,} labels {verb}; {len(given) - new:,} changed nothing", err=True)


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


def erase(
    *,
    post: Annotated[str | None, typer.Option(metavar="ID", help="A post's id.")] = None,
    author: Annotated[
        str | None, typer.Option(metavar="ID", help="An author's id on the platform, or anon-...")
    ] = None,
    text: Annotated[str | None, typer.Option(help="A text, exactly as it was written.")] = None,
    source: Source = None,
    channel: Annotated[str | None, typer.Option(metavar="ID", help="Only in this channel.")] = None,
) -> None:
    """Erase a post, an author or a text from the store, the labels and all future training."""
    from elek.core.authors import Authors
    from elek.core.errors import InputError, SettingsError
    from elek.core.records import Post, digest
    from elek.core.settings import Settings
    from elek.core.store import Store, retention

    if [post, author, text].count(None) != 2:
        raise SettingsError("give one of --post, --author and --text")
    settings = Settings.load()
    where = {name: value for name, value in (("source", source), ("channel", channel)) if value}
    with Store.open(settings) as store:
        database = store.database
        if author is not None:
            # A hash depends on the source, so each source's is tried.
            hidden = {
                Authors(settings).hide(Post(id="0", text="", source=own, author=author)).author
                for own, _ in retention.places(database, **where)
            }
            found = [{"author": str(each)} for each in hidden]
            found = [each for each in found if retention.places(database, **each, **where)]
            places = [own for each in found for own in retention.places(database, **each, **where)]
            ambiguous = {str(own) for own, _ in places}
        elif post is not None:
            found = [{"post": post}]
            ambiguous = {f"{a} {b}" for a, b in retention.places(database, post=post, **where)}
        else:
            found, ambiguous = [{"text_hash": digest(text or "")}], set()
        if len(ambiguous) > 1:
            listed = ", ".join(map(repr, sorted(ambiguous)[:10]))
            raise InputError(f"that id is in {listed}; choose with --source or --channel")
        erased = [retention.erase(database, **each, **where) for each in found]
    if not any(map(any, erased)):
        raise InputError("the store holds nothing of it")
    verdicts, alerts, labels = map(sum, zip(*erased, strict=True))
    typer.echo(f"erased {verdicts:,} verdicts, {alerts:,} alerts and {labels:,} labels", err=True)
