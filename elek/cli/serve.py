"""`elek serve` and `elek keys`."""

from typing import Annotated

import typer

from elek.cli import options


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
