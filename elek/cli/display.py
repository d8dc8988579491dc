"""Showing verdicts and alerts to a person. A post's text is only ever shown as text."""

import logging
import re
import sys
from typing import TYPE_CHECKING

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from elek.cli import logs
from elek.core.records import Alert, DeadLetter, Verdict
from elek.workers.showing import excerpt

if TYPE_CHECKING:
    from elek.workers.inference import Tally

# Controls would drive the terminal, and direction marks would reorder the line around them.
_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_EXCERPT = 320

out = Console(highlight=False)
notes = Console(stderr=True, highlight=False, markup=False, emoji=False, soft_wrap=True)


def note(text: str) -> None:
    """For a person, on standard error, unless that is a collector's."""
    (logging.getLogger(__name__).info if logs.are_json() else notes.print)(text)


def plain(text: str) -> Text:
    return Text(_UNSAFE.sub(" ", text))


def show_finding(part: str, ok: bool, text: str) -> None:
    mark = Text("ok     ", "green") if ok else Text("PROBLEM", "bold red")
    out.print(mark, plain(f"{part}: {text}"), soft_wrap=True)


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
        plain(verdict.error or excerpt(text, verdict, _EXCERPT)),
    )


def show_alert(alert: Alert) -> None:
    if alert.trend:
        out.print(
            plain(f"{alert.channel or alert.source or ''}: {alert.text}"), style="bold yellow"
        )
        return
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
