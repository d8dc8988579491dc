"""`make docs`: the model card and the performance page, from what was measured."""

import json
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from elek.models.bundle import DEFAULT, Bundle
from elek.trainer.corpora import catalogue
from elek.trainer.evaluate import Report
from elek.trainer.report import tables

HERE = Path(__file__).parent
SPEED = json.loads((HERE / "speed.json").read_bytes())


def figure(value, form):
    return "" if value is None else format(value, form)


def amount(value):
    return format(value, ",.0f" if value >= 100 else ".3g")


def pages():
    report = Report.model_validate_json((DEFAULT / "report.json").read_bytes())
    templates = Environment(
        loader=FileSystemLoader(HERE),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters |= {"figure": figure, "amount": amount}
    known = {
        "report": report,
        "manifest": Bundle.open(DEFAULT).manifest,
        "checks": tables.of_checks(report.checks),
        "table": tables.table,
        "sources": catalogue.sources(),
        "written": len(catalogue.written()),
        "peers": json.loads((HERE / "english.json").read_bytes()),
        "speed": SPEED,
        "measured": {row["what"]: row["elek"] for rows in SPEED.values() for row in rows},
    }
    return {
        name: templates.get_template(f"{name}.jinja").render(known)
        for name in ("model-card.md", "performance.md")
    }


def chart():
    from matplotlib.figure import Figure

    rows = [row for part in ("network", "avx2", "svm-rf") for row in SPEED[part] if row["theirs"]]
    ratios = [row["elek"] / row["theirs"] for row in rows]
    drawing = Figure((9, 0.32 * len(rows) + 0.9), layout="constrained")
    axes = drawing.subplots()
    names = [f"{row['what']}  ·  {row['peer']}" for row in rows]
    bars = axes.barh(names, [ratio - 1 for ratio in ratios], left=1, color="#0a7378")
    axes.bar_label(bars, [f"{amount(ratio)}×" for ratio in ratios], padding=3)
    axes.set(
        xscale="log",
        xlim=(min(ratios) / 2.5, 2.5 * max(ratios)),
        xlabel="Times as fast as the peer",
    )
    axes.xaxis.set_major_formatter("{x:g}")
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    drawing.savefig(HERE.parent / "speed.png", dpi=110)


if __name__ == "__main__":
    for name, text in pages().items():
        (HERE.parent / name).write_text(text)
    chart()
