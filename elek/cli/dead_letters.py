"""`elek dead-letters`."""

from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from elek.core.records import DeadLetter
    from elek.core.settings import Settings

All = Annotated[bool, typer.Option("--all", help="Also those from before the last replay.")]

app = typer.Typer(no_args_is_help=True, help="List and replay records that could not be handled.")


def _letters(messages: Iterator[Any]) -> Iterator["DeadLetter"]:
    from elek.core.errors import InputError
    from elek.core.records import DeadLetter, parse_object

    for message in messages:
        with suppress(InputError):
            yield DeadLetter.parse(parse_object(message.value))


def _kept(settings: "Settings", every: bool) -> Iterator["DeadLetter"]:
    from elek.core import kafka, topics
    from elek.core.store import Store

    if not settings.kafka:
        with Store.open(settings) as store:
            yield from store.dead_letters()
        return
    broker = kafka.Broker(settings)
    broker.create_topics()
    with topics.unread(broker, kafka.REPLAYERS) as waiting:
        yield from _letters(waiting.messages(again=every))


@app.command("list")
def list_(
    every: All = False,
    as_json: Annotated[
        bool, typer.Option("--json", help="A line of JSON each, with its record in base64.")
    ] = False,
) -> None:
    """Show where each came from, and why it failed."""
    from elek.cli import display
    from elek.core.settings import Settings

    for letter in _kept(Settings.load(), every):
        if as_json:
            typer.echo(letter.model_dump_json())
        else:
            display.out.print(display.plain(f"{letter.origin}: {letter.reason}"), soft_wrap=True)


@app.command()
def replay(every: All = False) -> None:
    """Publish again those that hold a valid post or label, once the cause is mended."""
    from elek.core import kafka, topics
    from elek.core.batches import batched
    from elek.core.errors import SettingsError
    from elek.core.settings import Settings

    settings = Settings.load()
    if not settings.kafka:
        raise SettingsError(
            "with no Kafka no dead letter's text is kept; give the posts to `elek run` again"
        )
    broker, sent, left = kafka.Broker(settings), 0, 0
    with kafka.KafkaSink(broker) as sink, topics.unread(broker, kafka.REPLAYERS) as waiting:
        for letters in batched(_letters(waiting.messages(again=every)), 64):
            records = [record for letter in letters if (record := letter.mended())]
            sink.publish(records)
            sent, left = sent + len(records), left + len(letters) - len(records)
        waiting.commit()
    typer.echo(f"{sent:,} replayed; {left:,} hold no valid post or label (see `list --all`)")
