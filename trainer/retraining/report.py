"""A version's comparison with its parent, as Markdown."""

from collections.abc import Mapping

from elek.models.versions import Slice, Version
from elek.trainer.report.tables import table


def _slices(first: str, slices: Mapping[str, Slice], form: str) -> str:
    rows = [
        [
            name,
            f"{own.rows:,}",
            format(own.before, form),
            format(own.after, form),
            "too small" * own.too_small,
        ]
        for name, own in slices.items()
    ]
    return table([first, "Rows", "Before", "After", ""], rows)


def markdown(version: Version) -> str:
    comparison, held_out = version.comparison, sum(e.held_out for e in version.lessons.values())
    parts = [
        f"# {version.name}",
        f"From {version.parent}, with {len(version.lessons) - held_out:,} labels to train on and "
        f"{held_out:,} held out, in {version.seconds:.0f} s.",
        _slices("Held-out log-loss", comparison.held_out, ".3f"),
    ]
    if gain := comparison.gain:
        parts.append(
            f"The gain is {gain.value:.3f}, and with 90% confidence at least {gain.low:.3f}."
        )
    parts.append(
        _slices("Suite, judged right", comparison.suite, ".1%")
        if comparison.suite
        else "The behaviour suite does not apply to this model."
    )
    return "\n\n".join(parts + [f"Refused: {reason}." for reason in version.refusals]) + "\n"
