"""A report's plots, each as an SVG image in a data URL."""

import base64
import io
import warnings
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, ScalarFormatter
from sklearn.calibration import calibration_curve
from sklearn.metrics import precision_recall_curve, roc_curve

from elek.core.estimates import Estimate
from elek.trainer.dataset import Corpus
from elek.trainer.journal import Journal
from elek.trainer.scored import Question

_STYLE: Any = {
    # The browser draws the text, so that labels in any script show. A `$` in one is no formula.
    "svg.fonttype": "none",
    "text.parse_math": False,
    "svg.hashsalt": "elek",
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e8e8e8",
    "legend.frameon": False,
    "legend.fontsize": 9,
}
_MOST_CLASSES = 10
_MOST_POINTS = 400
_LONGEST_NAME = 24
_GUIDE: Any = {"color": "#999999", "linestyle": "--", "linewidth": 1}


def _image(
    draw: Callable[[Any], object], x: str, y: str, size: tuple[float, float] = (4.8, 3.8)
) -> str:
    with mpl.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure = Figure(size, layout="constrained")
        axes = figure.subplots()
        draw(axes)
        axes.set(xlabel=x, ylabel=y)
        if axes.get_legend_handles_labels()[0]:
            axes.legend()
        file = io.BytesIO()
        figure.savefig(file, format="svg", metadata=dict.fromkeys(("Date", "Creator")))
    return "data:image/svg+xml;base64," + base64.b64encode(file.getvalue()).decode()


def _shown(name: str) -> str:
    # XML has no way to write a control character, and a legend skips a name that starts with _.
    printable = "".join(each if each.isprintable() else " " for each in name).lstrip("_")
    return printable if len(printable) <= _LONGEST_NAME else printable[: _LONGEST_NAME - 1] + "…"


def curves(questions: Mapping[str, Question]) -> dict[str, str]:
    """ROC, precision-recall and calibration, for the commonest classes that have both answers."""
    answered = {name: each.answered() for name, each in questions.items()}
    mixed = [(name, each) for name, each in answered.items() if each.mixed]
    mixed = sorted(mixed, key=lambda pair: -pair[1].truth.sum())[:_MOST_CLASSES]

    def lines(points: Callable[..., Any], *, diagonal: bool, **style: Any) -> Callable[[Any], None]:
        def draw(axes: Any) -> None:
            for name, question in mixed:
                x, y = points(question.truth, question.likelihood)[:2]
                kept = np.unique(np.linspace(0, len(x) - 1, _MOST_POINTS).astype(int))
                axes.plot(x[kept], y[kept], label=_shown(name), **style)
            if diagonal:
                axes.plot([0, 1], [0, 1], **_GUIDE)
            axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))

        return draw

    def recall_first(*given: Any) -> Any:
        return precision_recall_curve(*given)[1::-1]

    def reliability(truth: Any, likelihood: Any) -> Any:
        return calibration_curve(truth, likelihood.clip(0, 1), n_bins=10)[::-1]

    if not mixed:
        return {}
    return {
        "ROC": _image(lines(roc_curve, diagonal=True), "False positive rate", "True positive rate"),
        "Precision and recall": _image(lines(recall_first, diagonal=False), "Recall", "Precision"),
        "Calibration": _image(
            lines(reliability, diagonal=True, marker="."), "Predicted probability", "Observed share"
        ),
    }


def learning(journal: Journal) -> dict[str, str]:
    def by_epoch(axes: Any) -> None:
        numbers = range(1, len(journal.epochs) + 1)
        axes.plot(numbers, [each.train_loss for each in journal.epochs], "o-", label="training")
        axes.plot(numbers, [each.dev_loss for each in journal.epochs], "o-", label="dev")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))

    def by_size(axes: Any) -> None:
        rows, train, dev = zip(*journal.sizes, strict=True)
        axes.plot(rows, train, "o-", label="training")
        axes.plot(rows, dev, "o-", label="dev")

    plots = {}
    if journal.epochs:
        plots["Learning curve by epoch"] = _image(by_epoch, "Epoch", "Loss")
    if journal.sizes:
        plots["Learning curve by training rows"] = _image(by_size, "Training rows", "Macro-F1")
    return plots


def distributions(corpus: Corpus) -> dict[str, str]:
    names = [row.label or corpus.labels.harmless for row in corpus.rows]
    lengths = np.array([len(row.text) for row in corpus.rows]).clip(min=1)
    commonest = dict(Counter(names).most_common(_MOST_CLASSES))

    def by_class(axes: Any) -> None:
        places = range(len(commonest))
        axes.bar_label(axes.barh(places, list(commonest.values())), fmt="{:,.0f}", padding=3)
        axes.set_yticks(places, [_shown(name) for name in commonest])
        axes.invert_yaxis()
        axes.margins(x=0.18)
        axes.grid(visible=False, axis="y")

    def by_length(axes: Any) -> None:
        bins = np.unique(np.geomspace(lengths.min(), lengths.max() + 1, 30).round()) - 0.5
        column = np.array(names)
        for name in commonest:
            axes.hist(lengths[column == name], bins, histtype="step", label=_shown(name))
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter(ScalarFormatter())
        axes.tick_params(which="minor", labelbottom=False)

    return {
        "Rows by label": _image(by_class, "Rows", ""),
        "Length by label": _image(by_length, "Characters", "Rows"),
    }


def ranking(names: Sequence[str], estimates: Sequence[Estimate]) -> str:
    def draw(axes: Any) -> None:
        values, places = [each.value for each in estimates], range(len(names))
        axes.hlines(places, [each.low for each in estimates], [each.high for each in estimates])
        axes.plot(values, places, "o")
        axes.set_yticks(places, [name[:60] for name in names])
        axes.set_ylim(len(names) - 0.5, -0.5)

    return _image(draw, "Macro-F1, with its 95% interval", "", (9.6, 0.9 + 0.28 * len(names)))
