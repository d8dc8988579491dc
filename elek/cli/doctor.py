"""`elek doctor`."""

import typer


def doctor() -> None:
    """Check every configured part, and say how to mend what is wrong. It moves no cursor."""
    from rich.text import Text

    from elek.cli import checks, display
    from elek.core.settings import Settings

    problems = 0
    for part, finding in checks.run(Settings.load()):
        mark = Text("ok     ", "green") if finding.ok else Text("PROBLEM", "bold red")
        display.out.print(mark, display.plain(f"{part}: {finding.text}"), soft_wrap=True)
        problems += not finding.ok
    if problems:
        raise typer.Exit(1)
