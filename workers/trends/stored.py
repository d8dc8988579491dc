"""The detector with its windows in the store, for `elek run`."""

import time
from collections.abc import Sequence

import sqlalchemy as sa

from elek.core.alert_settings import TrendSettings
from elek.core.records import Alert, Verdict
from elek.core.store.database import put
from elek.core.store.tables import WINDOWS
from elek.workers.trends.detector import Detector
from elek.workers.trends.windows import Draft, State, Window

_FINDING = sa.select(WINDOWS.c.state).where(WINDOWS.c.id == sa.bindparam("id"))


def _id(window: Window) -> str:
    return " ".join(map(str, window))


def watch(
    settings: TrendSettings, connection: sa.Connection, verdicts: Sequence[Verdict]
) -> list[Alert]:
    """It runs in the transaction that stores the verdicts, so a crash counts all or none."""

    def read(window: Window) -> State | None:
        state: State | None = connection.scalar(_FINDING, {"id": _id(window)})
        return state

    if not settings.enabled:
        return []
    draft = Draft(read)
    detector = Detector(draft, settings)
    alerts = [alert for verdict in verdicts for alert in detector.observe(verdict, time.time())]
    written = draft.written.items()
    put(
        connection,
        WINDOWS,
        [{"id": _id(w), "expires": s["expires"], "state": s} for w, s in written],
    )
    return alerts
