"""`elek demo`."""

import json
import tempfile
from pathlib import Path

from elek.cli import options

# Model-written and model-labelled. No training reads them.
SAMPLE = Path(__file__).with_name("demo.jsonl")
_LANGUAGES = {"kk": "Kazakh", "ru": "Russian", "zh": "Chinese", "en": "English"}
_POSTS_A_SECOND = 20


def demo(model: options.Model = None) -> None:
    """Stream a bundled sample through the whole pipeline, and show what it caught."""
    from rich.table import Table

    from elek.cli import display
    from elek.cli.wiring import load_moderator, run_locally
    from elek.core.records import Alert
    from elek.core.settings import Settings
    from elek.core.store import Store
    from elek.producers.files.archive import Archive
    from elek.producers.files.source import ArchiveSource

    posts = [json.loads(line) for line in SAMPLE.read_bytes().splitlines()]
    alerted = set()

    def show(alert: Alert) -> None:
        alerted.add(alert.id)
        display.show_alert(alert)

    with tempfile.TemporaryDirectory() as home, Store(Path(home, "demo.db"), show) as store:
        settings = Settings.load().override(home=home, redis=None)
        display.notes.print("Loading the model...")
        moderator = load_moderator(model, settings)
        display.out.print(f"Streaming {len(posts)} model-written posts. Alerts, as they come:\n")
        display.out.print(display.verdict_table(header=True))
        source = ArchiveSource(Archive(SAMPLE), _POSTS_A_SECOND)
        tally = run_locally([source], moderator, store, settings)

    table = Table(
        "Language", "Posts", "Abusive", "Caught", "False alarms", box=None, pad_edge=False
    )
    for code, language in _LANGUAGES.items():
        own = {post["id"]: post["abusive"] for post in posts if post["language"] == code}
        raised = [abusive for id_, abusive in own.items() if id_ in alerted]
        counts = len(own), sum(own.values()), raised.count(True), raised.count(False)
        table.add_row(language, *map(str, counts))
    display.out.print("", table, "", sep="\n")
    display.out.print(
        display.plain(f"{moderator.version}: {display.summary(tally, moderator.cache_hits)}.")
    )
    display.out.print('Next: elek score --text "your own text", or elek score comments.csv')
