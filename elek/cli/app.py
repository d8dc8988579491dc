"""The `elek` command."""

import gc
import logging
import sys
from typing import Annotated

import typer

from elek.cli import (
    dead_letters,
    demo,
    doctor,
    erase,
    init,
    label,
    logs,
    models,
    score,
    serve,
    status,
    stream,
    threshold,
    train,
)

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    # A traceback with local variables would show posts and secrets.
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for _command in (
    demo.demo,
    score.score,
    threshold.threshold,
    init.init,
    doctor.doctor,
    status.status,
    stream.run,
    stream.fetch,
    stream.replay,
    stream.worker,
    stream.alerts,
    stream.trends,
    serve.serve,
    serve.keys,
    label.label,
    erase.erase,
    models.retrain,
    models.trainer,
    train.train,
    train.evaluate,
    train.compare,
):
    app.command()(_command)
app.add_typer(models.app, name="models")
app.add_typer(dead_letters.app, name="dead-letters")


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"elek {version('elek')}")
        raise typer.Exit


@app.callback()
def _elek(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Find abuse in Kazakh, Russian, Chinese and English posts."""
    logs.set_up()


def main() -> None:
    """Run the command line. An error that elek foresees is one line and exit status 1."""
    # By default every batch's records outlive two collections, and soon set off a full one.
    gc.set_threshold(5000, 20)
    try:
        app()
    except Exception as error:
        from elek.core.errors import ElekError

        foreseen = isinstance(error, ElekError | OSError)
        if logs.are_json():
            logging.getLogger("elek").error(error if foreseen else "failed", exc_info=not foreseen)
        elif foreseen:
            typer.echo(f"elek: {error}", err=True)
        else:
            raise
        sys.exit(1)
