"""A report as a Markdown page, and as JSON beside it."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from elek.trainer.evaluate import Figures, Report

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


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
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


def markdown(report: Report) -> str:
    corpora = report.corpora
    fields = [field for field in _COLUMNS if any(_cell(each, field) for each in corpora.values())]
    parts = [
        f"# {report.model}",
        f"Abuse against no abuse, at a threshold of {report.threshold}.",
        _table(
            ["Corpus", *(_COLUMNS[field][0] for field in fields)],
            ([name, *(_cell(each, field) for field in fields)] for name, each in corpora.items()),
        ),
    ]
    if by_category := [
        (name, category, f"{auc:.3f}")
        for name, each in corpora.items()
        for category, auc in each.category_auc.items()
    ]:
        parts += ["## Categories", _table(["Corpus", "Category", "AUC"], by_category)]
    return "\n\n".join(parts) + "\n"


def write(report: Report, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "report.md").write_text(markdown(report), encoding="utf-8")
    (folder / "report.json").write_text(report.model_dump_json(indent=2) + "\n", encoding="utf-8")
