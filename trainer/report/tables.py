"""Figures as Markdown tables."""

from collections.abc import Iterable, Mapping, Sequence

from elek.trainer.checks import Change, Checks
from elek.trainer.evaluate import Figures, Report
from elek.trainer.feeds import ABUSE_SHARE, LONG
from elek.trainer.journal import Table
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


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    cells = [[str(cell).replace("|", r"\|") for cell in row] for row in (header, *rows)]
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
    for each in of_checks(report.checks) if report.checks else ():
        parts += [f"## {each.title}", each.note, table(each.header, each.rows)]
    return "\n\n".join(parts) + "\n"


def _changes(title: str, note: str, first: str, changes: Mapping[str, Change]) -> Table:
    header = [first, "Abusive rows", "Recall", "Changed", "False alarms", "Changed"]
    rows = [
        [name, f"{own.rows:,}", *(f"{share:.1%}" for share in own.recall + own.false_alarms)]
        for name, own in changes.items()
    ]
    return Table(title=title, note=note, header=header, rows=rows)


def of_checks(checks: Checks) -> list[Table]:
    """Those that have any rows."""
    languages = sorted({language for own in checks.behaviours.values() for language in own})
    every = [
        _changes(
            "Disguises",
            "Each is applied to up to half of the words; homophones, to a fifth of the characters.",
            "Disguise",
            checks.disguises,
        ),
        _changes(
            "Long posts",
            f"An abusive row is put anywhere among everyday sentences, {LONG:,} characters in all. "
            "As many such texts with no abuse give the false alarms.",
            "Language",
            checks.long_texts,
        ),
        Table(
            title="Calibration",
            note="The mean gap between a score above 0.2 and the share of such posts that is "
            f"abusive, where {ABUSE_SHARE:.0%} of all posts are. Everyday text is that of corpora "
            "with no abuse, if the language has one.",
            header=["Language", "Among everyday text", "Among all harmless rows"],
            rows=[
                [name, f"{own.among_everyday:.3f}", f"{own.among_all_harmless:.3f}"]
                for name, own in checks.calibration.items()
            ],
        ),
        Table(
            title="Cost of the cascade",
            note="How much higher each figure is when BERT+LSTM reads every post.",
            header=["Corpus", "Macro-F1", "AUC"],
            rows=[
                [name, f"{own.macro_f1:z.4f}", f"{own.auc:z.4f}"]
                for name, own in checks.cascade.items()
            ],
        ),
        Table(
            title="Behaviour suite",
            note="The share that is judged rightly. The suite is model-written and model-labelled.",
            header=["Behaviour", *languages],
            rows=[
                [name, *(f"{own[each]:.0%}" if each in own else "" for each in languages)]
                for name, own in checks.behaviours.items()
            ],
        ),
    ]
    return [each for each in every if each.rows]


def measures(first: str, named: Iterable[tuple[str, Measures]]) -> str:
    def cells(own: Measures) -> list[str]:
        estimates = (getattr(own, measure) for measure in MEASURES)
        return [f"{own.rows:,}", *(f"{each.value:.3f}" if each else "" for each in estimates)]

    header = [first, "Rows", "Accuracy", "Precision", "Recall", "F1", "AUC"]
    return table(header, ([name, *cells(own)] for name, own in named)) + "\n"
