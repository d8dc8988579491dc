"""`elek retrain`, `elek trainer` and `elek models`."""

import logging
from pathlib import Path
from typing import Annotated, Any

import typer

from elek.cli import logs, options

Ref = Annotated[
    str, typer.Argument(metavar="REF", help="A version, a bundle's folder, or default.")
]

app = typer.Typer(no_args_is_help=True, help="List, promote, roll back and export versions.")

log = logging.getLogger(__name__)


def retrain() -> None:
    """Update the current model with the stored labels now, and promote the result if it is better.

    A refusal is a normal outcome, with exit status 0.
    """
    from elek.core.settings import Settings
    from elek.core.store import Store
    from elek.trainer.retraining import report
    from elek.trainer.retraining.cycle import run_cycle

    settings = Settings.load()
    logs.set_up(as_json=settings.log_format == "json")
    with Store.open(settings) as store:
        version, promoted, set_aside = run_cycle(settings, store.database)
    if logs.are_json():
        log.info(
            "%s: %s",
            version.name,
            "promoted" if promoted else "; ".join(version.refusals) or "waits",
        )
        return
    typer.echo(report.markdown(version))
    if set_aside:
        typer.echo(f"{set_aside} labels are set aside for a second look, in the console's History.")
    if promoted:
        typer.echo(f"{version.name} is promoted.")
    else:
        state = "is refused" if version.refusals else "has passed, and waits"
        typer.echo(f"{version.name} {state}; `elek models promote {version.name}` would serve it.")


def trainer() -> None:
    """Retrain on a schedule, whenever enough new labels have come."""
    from elek.cli.crew import start_role, stop_on_signal
    from elek.core.store import Store
    from elek.trainer.retraining.schedule import keep_retraining

    settings, stop = start_role(), stop_on_signal()
    with Store.open(settings) as store:
        own = settings.trainer
        log.info(
            "retraining after %d new labels, at most every %g hours",
            own.new_labels,
            own.every_hours,
        )
        keep_retraining(settings, store.database, stop)


@app.command("list")
def list_(
    as_json: Annotated[bool, typer.Option("--json", help="A line of JSON each.")] = False,
) -> None:
    """Show the starting model and every version, oldest first."""
    import json

    from rich.table import Column, Table

    from elek.cli import display
    from elek.core.settings import Settings
    from elek.models.registry import Registry

    registry = Registry(Settings.load())
    start, *promoted = registry.line()
    listed: list[dict[str, Any]] = [
        version.model_dump(mode="json", exclude={"lessons"})
        | {"state": registry.state(version), "labels": len(version.lessons)}
        for version in registry.versions()
    ]
    serves = not promoted or promoted[-1] == start
    listed.insert(
        0, {"name": registry.find(start).version, "state": "current" if serves else "start"}
    )
    if as_json:
        typer.echo("\n".join(map(json.dumps, listed)))
        return
    columns = (Column(name, no_wrap=True) for name in ("Version", "State", "Made", "Labels"))
    table = Table(*columns, "Note", box=None, pad_edge=False)
    for each in listed:
        note = "; ".join(each.get("refusals", ())) or (
            each.get("parent") and f"from {each['parent']}"
        )
        cells = (
            each["name"],
            each["state"],
            each.get("made", "")[:10],
            each.get("labels", ""),
            note or "",
        )
        table.add_row(*(display.plain(str(cell)) for cell in cells))
    display.out.print(table)


@app.command()
def promote(ref: Ref) -> None:
    """Make a version current. Running workers and servers change to it within seconds."""
    from elek.core.settings import Settings
    from elek.models.moderator import Moderator
    from elek.models.registry import Registry

    settings = Settings.load()
    moderator = Moderator.load(ref, settings=settings)
    moderator.check_health()
    Registry(settings).promote(moderator.bundle)
    typer.echo(f"{moderator.version} is current")


@app.command()
def rollback() -> None:
    """Go back to the version that served before the current one."""
    from elek.core.settings import Settings
    from elek.models.registry import Registry

    typer.echo(f"{Registry(Settings.load()).rollback().version} is current")


@app.command()
def export(
    ref: Annotated[
        str | None, typer.Argument(metavar="[REF]", help="By default, the current one.")
    ] = None,
    *,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="Where to write.")],
    overwrite: options.Overwrite = False,
) -> None:
    """Copy a version to a folder that --model or another registry can take."""
    from elek.core.errors import SettingsError
    from elek.core.settings import Settings
    from elek.models.bundle import MANIFEST
    from elek.models.registry import Registry

    bundle = Registry(Settings.load()).find(ref)
    if (output / MANIFEST).exists() and not overwrite:
        raise SettingsError(f"{output} holds a model; add --overwrite to replace it")
    bundle.copy_to(output)
    typer.echo(f"{bundle.version} is in {output}")
