"""Writing a million verdicts into SQLite, 5% of them alerts, and then the console's pages."""

import time

import httpx

from benchmarks.speed.interfaces import TOKEN, running
from benchmarks.speed.timing import Row, speed
from elek import Alert, Post, Verdict
from elek.cli.roles import watcher
from elek.core.settings import Settings
from elek.core.store import Store
from tests.services import local
from tests.topics import eventually

ROWS = 1_000_000
PAGES = ("/", "/history", "/overview", "/models")


def _records(numbers):
    for number in numbers:
        post = Post(
            id=str(number),
            text=f"text {number}",
            channel=f"c{number % 50}",
            author=f"a{number % 9973}",
        )
        flagged = number % 20 == 0
        said = {"flagged": flagged, "score": 0.9 if flagged else 0.01, "language": "en"}
        yield (verdict := Verdict.of(post, label="bullying" if flagged else "neutral", **said))
        if flagged:
            yield Alert(**vars(verdict), text=post.text)


def rows(*_):
    settings = Settings.load()
    with Store.open(settings, watch=watcher(settings)) as store:
        rate = speed(lambda numbers: store.publish([*_records(numbers)]), range(ROWS), 1000)
    yield Row(f"Storing {ROWS:,} verdicts, with trends", rate)
    port = local.free_port()
    with (
        running("serve", "--port", str(port), token=TOKEN),
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=120) as client,
    ):
        time.sleep(5)
        eventually(lambda: client.get("/readyz").is_success)
        client.post("/login", data={"token": TOKEN})
        for page in PAGES:
            took = 1000 / speed(
                lambda _, page=page: client.get(page).raise_for_status(), range(3), 1
            )
            yield Row(f"The console's page {page}", took, "ms")
