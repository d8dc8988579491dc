"""The `elek` command."""

import logging
import sys
from typing import Annotated

import typer

from elek.cli import demo, doctor, init, models, review, score, stream, threshold, train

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
    stream.run,
    stream.fetch,
    stream.replay,
    stream.worker,
    stream.alerts,
    stream.trends,
    review.serve,
    review.keys,
    review.label,
    review.erase,
    models.retrain,
    models.trainer,
    train.train,
    train.evaluate,
    train.compare,
):
    app.command()(_command)
app.add_typer(models.app, name="models")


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
    # Only elek's own log is shown: libraries log the records that they handle.
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%H:%M:%S"))
    logging.getLogger("elek").handlers = [handler]
    logging.getLogger("elek").setLevel(logging.INFO)
    logging.getLogger("uvicorn.error").handlers = [handler]


def main() -> None:
    """Run the command line. An error that elek foresees is one line and exit status 1."""
    try:
        app()
    except Exception as error:
        from elek.core.errors import ElekError

        if not isinstance(error, ElekError | OSError):
            raise
        typer.echo(f"elek: {error}", err=True)
        sys.exit(1)
