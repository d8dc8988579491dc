"""`elek erase`."""

from typing import Annotated

import typer

Source = Annotated[str | None, typer.Option(metavar="NAME", help="A platform, such as telegram.")]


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
