"""`elek demo`."""

import json
import sys
import tempfile
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

from elek.cli import options

if TYPE_CHECKING:
    from rich.table import Table

# Model-written and model-labelled. No training reads them.
SAMPLE = Path(__file__).with_name("demo.jsonl")
_LANGUAGES = {"kk": "Kazakh", "ru": "Russian", "zh": "Chinese", "en": "English"}
_POSTS_A_SECOND = 20
_HOURS = 23
# Nothing of the user's is read, written or told. With so few posts, many must be sampled.
_APART = {
    "database": None,
    "redis": None,
    "registry": None,
    "sinks": (),
    "actions": (),
    "sample_rate": 0.7,
}


def demo(
    *, serve: options.Serve = False, port: options.Port = None, model: options.Model = None
) -> None:
    """Stream a bundled sample through the whole pipeline, and show what it caught."""
    import webbrowser

    from elek.cli import display, roles, wiring
    from elek.core.keys import ServerKeys
    from elek.core.records import Alert
    from elek.core.settings import Settings
    from elek.producers.files.archive import Archive
    from elek.producers.files.source import ArchiveSource

    posts = [json.loads(line) for line in SAMPLE.read_bytes().splitlines()]
    alerted = set()

    def show(alert: Alert) -> None:
        alerted.add(alert.id)
        display.show_alert(alert)

    with tempfile.TemporaryDirectory() as home:
        settings = Settings.load()
        settings = settings.override(
            home=home, port=settings.port if port is None else port, **_APART
        )
        with (
            roles.listening(settings, wanted=serve or port is not None) as listener,
            roles.around_store(settings, deliver=False, on_alert=show) as (store, crew),
        ):
            display.notes.print("Loading the model...")
            judge = wiring.load_judge(model, settings, store)
            display.out.print(
                f"Streaming {len(posts)} model-written posts. Alerts, as they come:\n"
            )
            display.out.print(display.verdict_table(header=True))
            source = ArchiveSource(Archive(_dated(posts, Path(home))), _POSTS_A_SECOND)
            summary = wiring.run_locally([source], judge, store, settings, crew.stop)
            display.out.print("", _results(posts, alerted), "", sep="\n")
            display.out.print(display.plain(f"{judge.moderator.version}: {summary}."))
            if listener is None:
                display.out.print('Next: elek demo --serve, or elek score --text "your own text"')
                return
            from elek.workers.web.server import address

            roles.serve(listener, judge, store, settings, crew)
            link = f"{address(listener)}/login"
            if not settings.token:
                link += f"#name=demo&key={ServerKeys.of(settings).full}"
            display.notes.print(f"Open {link}\nCtrl-C ends the demo, and nothing is kept.")
            if sys.stdout.isatty():
                webbrowser.open(link)
            crew.stop.wait()


def _dated(posts: list[dict[str, Any]], folder: Path) -> Path:
    """A copy that is spread over the last hours, so that the charts have something to show."""
    path, step = folder / SAMPLE.name, _HOURS * 3600 / len(posts) ** 1.5
    lines = (
        json.dumps(post | {"created_at": int(time.time() - step * (len(posts) - at) ** 1.5)})
        for at, post in enumerate(posts, 1)
    )
    path.write_text("\n".join(lines))
    return path


def _results(posts: list[dict[str, Any]], alerted: set[str]) -> "Table":
    from rich.table import Table

    table = Table(
        "Language", "Posts", "Abusive", "Caught", "False alarms", box=None, pad_edge=False
    )
    for code, language in _LANGUAGES.items():
        own = {post["id"]: post["abusive"] for post in posts if post["language"] == code}
        raised = [abusive for id_, abusive in own.items() if id_ in alerted]
        counts = len(own), sum(own.values()), raised.count(True), raised.count(False)
        table.add_row(language, *map(str, counts))
    return table
