"""Showing verdicts and alerts to a person. A post's text is only ever shown as text."""

import re
import sys
from typing import TYPE_CHECKING

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from elek.core.records import Alert, DeadLetter, Verdict

if TYPE_CHECKING:
    from elek.workers.inference import Tally

# Controls would drive the terminal, and direction marks would reorder the line around them.
_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_EXCERPT = 240

out = Console(highlight=False)
notes = Console(stderr=True, highlight=False, markup=False, emoji=False, soft_wrap=True)


def plain(text: str) -> Text:
    return Text(_UNSAFE.sub(" ", text))


def _excerpt(text: str, verdict: Verdict) -> Text:
    """A long text is shown from where the abuse is."""
    start = verdict.spans[0].start if verdict.spans and len(text) > _EXCERPT else 0
    end = max(start + _EXCERPT, verdict.spans[0].end if verdict.spans else 0)
    return plain("…" * (start > 0) + text[start:end] + "…" * (end < len(text)))


def verdict_table(*, header: bool) -> Table:
    """Columns of fixed width, so that tables printed one after another line up."""
    return Table(
        Column("id", width=8, overflow="ellipsis", no_wrap=True, style="dim"),
        Column("score", width=5, justify="right"),
        Column("label", width=18, no_wrap=True),
        Column("lang", width=4),
        Column("text", ratio=1, overflow="fold"),
        box=None,
        show_header=header,
        expand=True,
        pad_edge=False,
    )


def add_verdict(table: Table, verdict: Verdict, text: str) -> None:
    label = plain(verdict.label or "error")
    label.stylize("bold red" if verdict.flagged else "yellow" if verdict.error else "green")
    table.add_row(
        plain(verdict.id),
        "" if verdict.score is None else f"{verdict.score:.2f}",
        label,
        (verdict.language or "") + ("?" if verdict.language_supported is False else ""),
        plain(verdict.error) if verdict.error else _excerpt(text, verdict),
    )


def show_alert(alert: Alert) -> None:
    table = verdict_table(header=False)
    add_verdict(table, alert, alert.text)
    out.print(table)


def print_alert(alert: Alert) -> None:
    """A line for a person on a terminal, and JSON for a program."""
    if sys.stdout.isatty():
        show_alert(alert)
    else:
        sys.stdout.buffer.write(alert.model_dump_json().encode() + b"\n")
        sys.stdout.flush()


def summary(tally: "Tally", cache_hits: int) -> str:
    return (
        f"{tally.kinds[Verdict]:,} verdicts ({cache_hits:,} from the cache), "
        f"{tally.kinds[Alert]:,} flagged, {tally.kinds[DeadLetter]:,} dead letters"
    )
