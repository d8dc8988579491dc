"""`elek train`, `elek evaluate` and `elek compare`."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from elek.cli import labelled, options
from elek.cli.labelled import Source

if TYPE_CHECKING:
    from elek.trainer.experiment import Outcome
    from elek.trainer.recipes import Recipe

_RECIPE_HELP = (
    "combined, bert-lstm, svm-rf, or a paper's, such as bolatbek-bert-lstm or wu-svm-rf. "
    "Changes follow after commas: bolatbek-svm,stem=no,ngrams=2-3."
)
_CHECKS_HELP = (
    "Also try disguises, long posts, calibration, the cascade and the behaviour suite. "
    "With no data, on the bundled model-written rows."
)

Output = Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="Where to write.")]
Seed = Annotated[int | None, typer.Option(metavar="N", help="Instead of the recipe's, 42.")]

log = logging.getLogger(__name__)


def train(
    files: options.Files = None,
    *,
    output: Output,
    recipe: Annotated[str, typer.Option(metavar="NAME", help=_RECIPE_HELP)] = "combined",
    encoder: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="A BERT-family model on the hub, or a folder."),
    ] = None,
    epochs: Annotated[int | None, typer.Option(min=1, help="Passes for a network.")] = None,
    seed: Seed = None,
    corpora: labelled.Corpora = None,
    corpus: labelled.CorpusName = None,
    label_columns: labelled.LabelColumns = None,
    harmless: labelled.Harmless = None,
    split_column: labelled.SplitColumn = None,
    annotator_columns: labelled.AnnotatorColumns = None,
    text_column: options.TextColumn = None,
    encoding: options.Encoding = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Train on rows of text and label, and write a bundle with its report.

    A baseline gives only the report. An interrupted run resumes when the same command is given
    again.
    """
    from elek.core.errors import SettingsError
    from elek.models.bundle import MANIFEST

    chosen = _recipe(recipe, encoder=encoder, epochs=epochs, seed=seed)
    if (output / MANIFEST).exists() and (chosen.baseline or not overwrite):
        advice = "choose another folder" if chosen.baseline else "add --overwrite to replace it"
        raise SettingsError(f"{output} holds a model; {advice}")
    columns = label_columns, harmless, split_column, annotator_columns, text_column
    rows = Source(files, corpora, corpus, *columns, encoding).read()

    from elek.trainer.experiment import Bench

    _show(Bench(rows, chosen).run(recipe, chosen, output, curve=True), output)


def evaluate(
    files: options.Files = None,
    *,
    model: options.Model = None,
    output: Output = Path("elek-report"),
    checks: Annotated[bool, typer.Option("--checks", help=_CHECKS_HELP)] = False,
    corpora: labelled.Corpora = None,
    corpus: labelled.CorpusName = None,
    label_columns: labelled.LabelColumns = None,
    harmless: labelled.Harmless = None,
    split_column: labelled.SplitColumn = None,
    annotator_columns: labelled.AnnotatorColumns = None,
    text_column: options.TextColumn = None,
    encoding: options.Encoding = None,
) -> None:
    """Measure a model on every row of labelled files, or on the test side of split data."""
    columns = label_columns, harmless, split_column, annotator_columns, text_column
    if checks and not (files or corpora or corpus):
        from elek.trainer import suite

        rows = suite.corpus()
    else:
        rows = Source(files, corpora, corpus, *columns, encoding).read()

    from elek.trainer.experiment import measure

    _show(measure(model, rows, output, checked=checks), output)


def compare(
    files: options.Files = None,
    *,
    output: Output,
    recipes: Annotated[
        list[str],
        typer.Option(
            "--recipe",
            metavar="NAME",
            help="As for elek train; repeat it. bolatbek and wu stand for a whole paper.",
        ),
    ],
    seed: Seed = None,
    corpora: labelled.Corpora = None,
    corpus: labelled.CorpusName = None,
    label_columns: labelled.LabelColumns = None,
    harmless: labelled.Harmless = None,
    split_column: labelled.SplitColumn = None,
    annotator_columns: labelled.AnnotatorColumns = None,
    text_column: options.TextColumn = None,
    encoding: options.Encoding = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Train several recipes on one split, and report them side by side.

    When the same command is given again, finished recipes are kept.
    """
    from elek.trainer.cookbook import expand

    chosen = {name: _recipe(name, seed=seed) for spec in recipes for name in expand(spec)}
    columns = label_columns, harmless, split_column, annotator_columns, text_column
    rows = Source(files, corpora, corpus, *columns, encoding).read()

    from elek.trainer.compare import compare as run
    from elek.trainer.report.pages import PAGE

    typer.echo(run(rows, chosen, output, overwrite=overwrite), nl=False)
    log.info("the report is %s", output / PAGE)


def _recipe(spec: str, **changes: object) -> "Recipe":
    from elek.trainer.cookbook import named

    return named(spec).changed({key: value for key, value in changes.items() if value is not None})


def _show(outcome: "Outcome", folder: Path) -> None:
    from elek.trainer.report import pages, tables

    typer.echo(tables.markdown(outcome.report))
    typer.echo(pages.summary(outcome.metrics), nl=False)
    log.info("the report of %s is %s", outcome.report.model, folder / pages.PAGE)
