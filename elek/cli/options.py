"""Arguments that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from elek.producers.files.archive import Archive

Files = Annotated[
    list[Path] | None,
    typer.Argument(metavar="FILE...", help="CSV or JSON-lines files; - is standard input."),
]
TextColumn = Annotated[
    str | None, typer.Option(metavar="NAME", help="The column of texts, if its name is unusual.")
]
Encoding = Annotated[
    str | None, typer.Option(metavar="NAME", help="The files' encoding, such as cp1251 or gbk.")
]
Model = Annotated[str | None, typer.Option(metavar="REF", help="A bundle's folder or a version.")]
Rate = Annotated[float | None, typer.Option(metavar="N", min=0.001, help="Posts a second.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace an earlier result.")]


def archives(
    files: list[Path] | None, text_column: str | None, encoding: str | None, *, replay: bool = False
) -> list["Archive"]:
    """Check that every file is there before any is read."""
    from elek.core.errors import InputError
    from elek.producers.files.archive import Archive
    from elek.producers.files.opening import STANDARD_INPUT

    for path in files or ():
        if path != STANDARD_INPUT and not path.exists():
            raise InputError(f"there is no file {path}")
    return [Archive(path, text_column, encoding, replay) for path in files or ()]
