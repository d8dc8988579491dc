"""Arguments that several commands share."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from elek.producers.files.archive import Archive

Files = Annotated[
    list[Path] | None,
    typer.Argument(metavar="FILE...", help="Files, exports or folders; - is standard input."),
]
TextColumn = Annotated[
    str | None, typer.Option(metavar="NAME", help="The column of texts, if its name is unusual.")
]
LabelColumn = Annotated[str, typer.Option(metavar="NAME", help="The labels' column.")]
Encoding = Annotated[
    str | None, typer.Option(metavar="NAME", help="The files' encoding, such as cp1251 or gbk.")
]
Model = Annotated[str | None, typer.Option(metavar="REF", help="A bundle's folder or a version.")]
Rate = Annotated[float | None, typer.Option(metavar="N", min=0.001, help="Posts a second.")]
Notify = Annotated[
    bool, typer.Option("--notify", help="Send the files' alerts to the sinks, as if they were new.")
]
Port = Annotated[
    int | None, typer.Option(metavar="N", min=0, max=65_535, help="The console's port (8000).")
]
Serve = Annotated[bool, typer.Option("--serve", help="Also run the review console and the API.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace an earlier result.")]


def archives(
    files: list[Path] | None,
    text_column: str | None,
    encoding: str | None,
    *,
    replay: bool = False,
    notify: bool = False,
) -> list["Archive"]:
    """Open folders out, and check that every file is there before any is read."""
    from elek.core.errors import InputError
    from elek.producers.files.archive import Archive
    from elek.producers.files.formats import files_in
    from elek.producers.files.opening import STANDARD_INPUT

    paths = []
    for path in files or ():
        if path != STANDARD_INPUT and not path.exists():
            raise InputError(f"there is no file {path}")
        if not (inside := files_in(path) if path.is_dir() else [path]):
            raise InputError(f"the folder {path} holds no file that elek reads")
        paths += inside
    # A file's name is its channel, so namesakes go by their paths.
    names = Counter(path.name for path in paths)
    return [
        Archive(
            path, text_column, encoding, replay, str(path) if names[path.name] > 1 else "", notify
        )
        for path in paths
    ]
