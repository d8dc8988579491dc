"""`elek threshold`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from elek.cli import options

if TYPE_CHECKING:
    from elek.producers.files.archive import Entry

_DAY = 86_400


def threshold(
    files: options.Files = None,
    *,
    alerts: Annotated[
        float | None,
        typer.Option("--alerts-a-day", metavar="N", min=0.001, help="How many you can review."),
    ] = None,
    posts: Annotated[
        float | None,
        typer.Option(
            "--posts-a-day",
            metavar="N",
            min=0.001,
            help="Unless the files have all the posts of a period, with their times.",
        ),
    ] = None,
    precision: Annotated[
        float | None,
        typer.Option(
            metavar="P",
            min=0.01,
            max=1,
            help="The share of alerts that should be true. It needs labels.",
        ),
    ] = None,
    label_column: options.LabelColumn = "label",
    text_column: options.TextColumn = None,
    encoding: options.Encoding = None,
    model: options.Model = None,
) -> None:
    """Suggest a threshold from a sample of your own feed."""
    from elek.core.errors import InputError, SettingsError
    from elek.core.records import NEUTRAL, Label
    from elek.models.moderator import Moderator
    from elek.trainer import thresholds

    if not files or (alerts is None) == (precision is None):
        raise SettingsError("give files, and one of --alerts-a-day and --precision")
    archives = options.archives(files, text_column, encoding)
    entries = [entry for each in archives for entry in each.entries() if not entry.error]
    if precision:
        entries = [entry for entry in entries if entry.cell(label_column) not in (None, "")]
    if not entries:
        raise InputError(
            "no row has a text" + f" and a value under {label_column!r}" * bool(precision)
        )
    posts = alerts and (posts or _posts_a_day(entries))

    moderator = Moderator.load(model)
    pairs = zip(entries, moderator.moderate(entry.post for entry in entries), strict=True)
    scored = [(entry, verdict.score) for entry, verdict in pairs if verdict.score is not None]
    scores = [score for _, score in scored]
    if alerts and posts:
        typer.echo(thresholds.for_alerts(scores, alerts, posts))
        return

    def abusive(entry: "Entry") -> bool:
        try:
            given = Label.parse({"label": str(entry.cell(label_column)), "text": entry.text})
            return moderator.policy.labels.check(given).label != NEUTRAL
        except InputError as error:
            raise InputError(f"{entry.origin}: {error}") from None

    truth = [abusive(entry) for entry, _ in scored]
    typer.echo(thresholds.for_precision(scores, truth, precision or 1))


def _posts_a_day(entries: Sequence["Entry"]) -> float:
    from elek.core.errors import InputError

    times = [entry.post.created_at.timestamp() for entry in entries if entry.post.created_at]
    if len(times) < len(entries) or max(times) - min(times) < _DAY / 2:
        raise InputError(
            "the rows' created_at does not cover half a day, so give --posts-a-day as well"
        )
    return len(entries) * _DAY / (max(times) - min(times))
