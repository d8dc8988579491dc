"""`elek doctor`."""

import typer


def doctor() -> None:
    """Check every configured part, and say how to mend what is wrong. It moves no cursor."""
    from elek.cli import checks, display
    from elek.core.settings import Settings

    problems = 0
    for part, finding in checks.run(Settings.load()):
        display.show_finding(part, finding.ok, finding.text)
        problems += not finding.ok
    if problems:
        raise typer.Exit(1)
