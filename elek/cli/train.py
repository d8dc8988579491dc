"""`elek train` and `elek evaluate`."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from elek.cli import options

if TYPE_CHECKING:
    from elek.models.labels import Labels
    from elek.producers.files.archive import Archive
    from elek.trainer.dataset import Row
    from elek.trainer.labelled import Labelled

Corpora = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Use the public corpora, downloading those that DIR lacks."),
]
LabelColumns = Annotated[
    list[str] | None,
    typer.Option(
        "--label-column",
        metavar="NAME",
        help="The column of labels (default: label). Repeat it for one 1/0 column a category.",
    ),
]
Harmless = Annotated[
    str | None, typer.Option(metavar="LABEL", help="The label that means no abuse, if unusual.")
]

log = logging.getLogger(__name__)


def train(
    files: options.Files = None,
    *,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The new bundle.")],
    recipe: Annotated[
        str, typer.Option(metavar="NAME", help="combined, bert-lstm or svm-rf.")
    ] = "combined",
    encoder: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="A BERT-family model on the hub, or a folder."),
    ] = None,
    epochs: Annotated[int | None, typer.Option(min=1, help="Passes for BERT+LSTM.")] = None,
    corpora: Corpora = None,
    label_columns: LabelColumns = None,
    harmless: Harmless = None,
    text_column: options.TextColumn = None,
    encoding: options.Encoding = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Train on rows of text and label, and write a bundle with its report.

    An interrupted run resumes when the same command is given again.
    """
    from elek.core.errors import SettingsError
    from elek.models.bundle import MANIFEST
    from elek.trainer import recipes
    from elek.trainer.dataset import Dataset

    chosen = recipes.named(recipe, encoder, epochs)
    if (output / MANIFEST).exists() and not overwrite:
        raise SettingsError(f"{output} holds a model; add --overwrite to replace it")
    archives = options.archives(files, text_column, encoding)
    data = Dataset.of(*_read(archives, corpora, label_columns, harmless))
    log.info(
        "%d rows to train on, %d for dev, %d for test", *map(len, (data.train, data.dev, data.test))
    )

    from elek.trainer.train import train as fit

    bundle = fit(data, chosen, output)
    _report(str(output), data.test, data.dev, output)
    log.info("wrote %s to %s", bundle.version, output)


def evaluate(
    files: options.Files = None,
    *,
    model: options.Model = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="DIR", help="Also save the report here."),
    ] = None,
    corpora: Corpora = None,
    label_columns: LabelColumns = None,
    harmless: Harmless = None,
    text_column: options.TextColumn = None,
    encoding: options.Encoding = None,
) -> None:
    """Measure a model on every row of labelled files, or on the public corpora's test splits."""
    rows, _ = _read(
        options.archives(files, text_column, encoding), corpora, label_columns, harmless
    )
    test = [row for row in rows if row.split == "test" or not corpora]
    _report(model, test, [row for row in rows if row.split == "dev" and corpora], output)


def _read(
    archives: Sequence["Archive"],
    corpora: Path | None,
    columns: list[str] | None,
    harmless: str | None,
) -> tuple[list["Row"], "Labels"]:
    from elek.core.errors import SettingsError
    from elek.trainer.corpora import catalogue
    from elek.trainer.labelled import interpret

    if bool(archives) == bool(corpora):
        raise SettingsError("give labelled files, or else --corpora DIR for the public corpora")
    if corpora:
        return catalogue.read(corpora), catalogue.LABELS
    columns = columns or ["label"]
    return interpret(_labelled(archives, columns), columns, harmless)


def _labelled(archives: Sequence["Archive"], columns: Sequence[str]) -> Iterator["Labelled"]:
    from elek.core.records import refusal
    from elek.trainer.labelled import Labelled

    refused = []
    for archive in archives:
        for entry in archive.entries():
            if reason := entry.error or refusal(entry.text):
                refused.append(f"{entry.origin}: {reason}")
            else:
                yield Labelled(
                    entry.text, {name: entry.cell(name) for name in columns}, entry.origin
                )
    if refused:
        log.warning(
            "%d rows cannot be used and are left out; the first is %s", len(refused), refused[0]
        )


def _report(
    model: str | None, test: Sequence["Row"], dev: Sequence["Row"], folder: Path | None
) -> None:
    from elek.models.moderator import Moderator
    from elek.trainer import report
    from elek.trainer.evaluate import evaluate as measure

    measured = measure(Moderator.load(model), test, dev)
    if folder:
        report.write(measured, folder)
    typer.echo(report.markdown(measured), nl=False)
