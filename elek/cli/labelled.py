"""The arguments that say where labelled rows come from, and reading them."""

import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from elek.cli import options

if TYPE_CHECKING:
    from elek.trainer.dataset import Corpus
    from elek.trainer.labelled import Labelled

Corpora = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Use the public corpora, downloading those that DIR lacks."),
]
CorpusName = Annotated[
    str | None,
    typer.Option(
        "--corpus",
        metavar="NAME",
        help="Use one public corpus: kazakh, kazakh-published, cold or cold-73.",
    ),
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
SplitColumn = Annotated[
    str | None, typer.Option(metavar="NAME", help="A column that says train, dev or test.")
]
AnnotatorColumns = Annotated[
    list[str] | None,
    typer.Option(
        "--annotator-column",
        metavar="NAME",
        help="The column that names a row's annotator. Repeat it for a column of labels for each.",
    ),
]

_ROLE = r"(?:annotator|rater|coder|labell?er|reviewer)"
_NAMES_ANNOTATOR = re.compile(rf"{_ROLE}(?:[ _-]?(?:id|name))?", re.IGNORECASE)
_ONE_ANNOTATORS = re.compile(rf"{_ROLE}[ _-]?(?:\d+|[a-z])(?:[ _-]label)?", re.IGNORECASE)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Source:
    files: list[Path] | None
    corpora: Path | None
    corpus: str | None
    label_columns: list[str] | None
    harmless: str | None
    split_column: str | None
    annotator_columns: list[str] | None
    text_column: str | None
    encoding: str | None

    def read(self) -> "Corpus":
        from elek.core.errors import SettingsError
        from elek.trainer.corpora import catalogue, papers
        from elek.trainer.dataset import Corpus
        from elek.trainer.labelled import interpret

        if bool(self.files) == bool(self.corpora or self.corpus):
            raise SettingsError("give labelled files, or else --corpora DIR or --corpus NAME")
        if self.corpus:
            return papers.read(self.corpus, self.corpora or Path("corpora"))
        if self.corpora:
            return Corpus(catalogue.read(self.corpora), catalogue.LABELS, is_split=True)
        columns = self.label_columns or ["label"]
        return interpret(self._labelled(columns), columns, self.harmless)

    def _labelled(self, columns: list[str]) -> Iterator["Labelled"]:
        from elek.core.errors import InputError
        from elek.core.records import refusal
        from elek.trainer.labelled import Labelled

        refused, unseen = [], set(self.annotator_columns or ())
        for archive in options.archives(self.files, self.text_column, self.encoding):
            for entry in archive.entries():
                if reason := entry.error or refusal(entry.text):
                    refused.append(f"{entry.origin}: {reason}")
                    continue
                annotators = self.annotator_columns or _annotator_columns(list(entry.cells))
                unseen = {name for name in unseen if entry.cell(name) is None}
                yield Labelled(
                    entry.text,
                    {name: entry.cell(name) for name in columns},
                    entry.origin,
                    (entry.cell(self.split_column) or "") if self.split_column else None,
                    {name: entry.cell(name) for name in annotators},
                )
        if refused:
            log.warning(
                "%d rows cannot be used and are left out; the first is %s", len(refused), refused[0]
            )
        if unseen:
            raise InputError(f"no row has a value under {min(unseen)!r}")


def _annotator_columns(names: list[str]) -> list[str]:
    one_each = [name for name in names if _ONE_ANNOTATORS.fullmatch(name.strip())]
    if len(one_each) > 1:
        return one_each
    return [name for name in names if _NAMES_ANNOTATOR.fullmatch(name.strip())][:1]
