"""Figures as Markdown tables."""

from collections.abc import Iterable, Sequence

from elek.trainer.evaluate import Figures, Report
from elek.trainer.metrics import MEASURES, Measures

_COLUMNS = {
    "rows": ("Rows", ",d"),
    "abusive": ("Abusive", ",d"),
    "auc": ("AUC", ".3f"),
    "accuracy": ("Accuracy", ".3f"),
    "macro_f1": ("Macro-F1", ".3f"),
    "recall": ("Recall", ".3f"),
    "false_alarms": ("False alarms", ".1%"),
    "dev_threshold": ("Dev threshold", ".2f"),
    "accuracy_at_dev_threshold": ("Accuracy there", ".3f"),
    "class_accuracy": ("Class accuracy", ".3f"),
    "bert_share": ("Read by BERT", ".0%"),
}


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    cells = [[cell.replace("|", r"\|") for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(
        "| " + " | ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)) + " |"
        for row in cells
    )


def _cell(figures: Figures, field: str) -> str:
    value = getattr(figures, field)
    return "" if value is None else format(value, _COLUMNS[field][1])


def by_corpus(report: Report) -> tuple[list[str], list[list[str]]]:
    """A header and rows, without the columns that no corpus fills."""
    corpora = report.corpora
    fields = [field for field in _COLUMNS if any(_cell(each, field) for each in corpora.values())]
    rows = [[name, *(_cell(each, field) for field in fields)] for name, each in corpora.items()]
    return ["Corpus", *(_COLUMNS[field][0] for field in fields)], rows


def markdown(report: Report) -> str:
    parts = [
        f"# {report.model}",
        f"Abuse against no abuse, at a threshold of {report.threshold}.",
        table(*by_corpus(report)),
    ]
    if by_category := [
        (name, category, f"{auc:.3f}")
        for name, each in report.corpora.items()
        for category, auc in each.category_auc.items()
    ]:
        parts += ["## Categories", table(["Corpus", "Category", "AUC"], by_category)]
    return "\n\n".join(parts) + "\n"


def measures(first: str, named: Iterable[tuple[str, Measures]]) -> str:
    def cells(own: Measures) -> list[str]:
        estimates = (getattr(own, measure) for measure in MEASURES)
        return [f"{own.rows:,}", *(f"{each.value:.3f}" if each else "" for each in estimates)]

    header = [first, "Rows", "Accuracy", "Precision", "Recall", "F1", "AUC"]
    return table(header, ([name, *cells(own)] for name, own in named)) + "\n"
