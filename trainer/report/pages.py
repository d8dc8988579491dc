"""Writing the reports of one model and of a comparison."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from pydantic import BaseModel, ValidationError

from elek.core.estimates import Estimate
from elek.models.bundle import Bundle
from elek.trainer import metrics
from elek.trainer.audit import Audit, Audited
from elek.trainer.checks import Checks
from elek.trainer.dataset import Corpus
from elek.trainer.evaluate import Figures, Report
from elek.trainer.journal import Journal
from elek.trainer.metrics import Summary
from elek.trainer.report import plots, tables
from elek.trainer.scored import Scored

METRICS = "metrics.json"
PAGE = "report.html"

_WORST = 30

_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parent),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


class Metrics(Summary):
    """`metrics.json`. It holds no row's text. docs/training.md describes each field."""

    model: str
    threshold: float
    languages: dict[str, Summary]
    confusion: dict[str, dict[str, int]]
    corpora: dict[str, Figures]
    checks: Checks | None = None
    audit: Audit
    training: Journal | None


class Compared(BaseModel):
    folder: str
    gain: Estimate | None
    """In macro-F1, over the first recipe."""
    metrics: Metrics


class Comparison(BaseModel):
    recipes: dict[str, Compared]


class _Mistake(NamedTuple):
    text: str
    right: str
    said: str
    likelihood: float
    """Of the true class."""


def _worst(scored: Scored) -> list[_Mistake]:
    classes = scored.classes(scored.single_label)
    names, (_, truth, said, likelihood) = (
        list(classes),
        map(np.array, zip(*classes.values(), strict=True)),
    )
    true, given = truth.argmax(axis=0), said.argmax(axis=0)
    own = likelihood[true, np.arange(len(true))]
    wrong = np.flatnonzero(scored.abuse.known & (true != given))
    return [
        _Mistake(scored.rows[at].text, names[true[at]], names[given[at]], own[at])
        for at in wrong[own[wrong].argsort(kind="stable")[:_WORST]]
    ]


def _save(folder: Path, figures: BaseModel, template: str, **shown: Any) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    page = _TEMPLATES.get_template(template).render(measures=metrics.MEASURES, **shown)
    (folder / PAGE).write_text(page, encoding="utf-8")
    (folder / METRICS).write_text(figures.model_dump_json(indent=2) + "\n", encoding="utf-8")


def write(
    folder: Path,
    report: Report,
    scored: Scored,
    corpus: Corpus,
    audited: Audited,
    journal: Journal | None,
) -> Metrics:
    classes = scored.classes(scored.single_label)
    measured = Metrics(
        **dict(metrics.summarise(scored, scored.single_label)),
        **dict(report),
        languages=metrics.by_language(scored),
        confusion=metrics.confusion(classes),
        audit=audited.audit,
        training=journal,
    )
    # Of two classes, each one's curves say what the other's do.
    drawn = dict(list(classes.items())[len(classes) == 2 :])
    _save(
        folder,
        measured,
        "model.html.jinja",
        metrics=measured,
        corpora=tables.by_corpus(report),
        checks=tables.of_checks(report.checks) if report.checks else [],
        curves=plots.curves(drawn if scored.single_label else scored.categories | drawn),
        learning=plots.learning(journal) if journal else {},
        distributions=plots.distributions(corpus),
        worst=_worst(scored),
        repeated=audited.repeated,
        harmless=corpus.labels.harmless,
    )
    (folder / "report.md").write_text(tables.markdown(report), encoding="utf-8")
    (folder / "report.json").write_text(report.model_dump_json(indent=2) + "\n", encoding="utf-8")
    return measured


def journal_of(bundle: Bundle) -> Journal | None:
    """How the model was trained, if the report beside it says."""
    try:
        saved = Metrics.model_validate_json((bundle.folder / METRICS).read_bytes())
    except (OSError, ValidationError):
        return None
    return saved.training if saved.model == bundle.version else None


def write_comparison(folder: Path, comparison: Comparison) -> None:
    scores = {name: each.metrics.f1 for name, each in comparison.recipes.items()}
    known: Sequence[Any] = [pair for pair in scores.items() if pair[1]]
    ranked = sorted(known, key=lambda pair: -pair[1].value)
    _save(
        folder,
        comparison,
        "comparison.html.jinja",
        recipes=comparison.recipes,
        ranking=plots.ranking(*zip(*ranked, strict=True)),
    )


def summary(measured: Metrics) -> str:
    """For a terminal."""
    rows = {**measured.classes, **measured.categories}.items()
    return tables.measures("Class", [*rows, ("all (macro mean)", measured)])
