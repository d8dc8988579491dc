"""Removing posts from their platform: within an hourly cap, and always with an audit record."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from elek.core.alert_settings import ActionSettings
from elek.core.clock import HOUR
from elek.core.errors import DeliveryError
from elek.core.records import NEUTRAL
from elek.core.seams import Remover
from elek.core.store.outbox import Delivery, Outbox, Outcome
from elek.workers.delivery.courier import Parcel

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ActionOutlet:
    remover: Remover
    settings: ActionSettings
    outbox: Outbox

    def pack(self, due: Sequence[Delivery]) -> Iterator[Parcel]:
        """One at a time, so that each is judged by what people have said until that moment."""
        yield Parcel(due[:1], partial(self._act, due[0]))

    def _held_back(self, delivery: Delivery) -> Outcome | None:
        settings, alert = self.settings, delivery.alert
        # Asked again, as the settings may have changed while it waited.
        allowed = settings.covers(alert) if delivery.asked_by else settings.takes(alert)
        undone = delivery.asked_by and delivery.decision is None
        if not allowed or undone or delivery.decision == NEUTRAL:
            return "spared"
        # A post over the cap is left for a person. Deleting it an hour later would defeat the cap.
        if len(self.outbox.acted_on(HOUR) - {delivery.alert_id}) >= settings.per_hour:
            return "over the cap"
        return "dry run" if settings.dry_run else None

    def _act(self, delivery: Delivery) -> None:
        outcome = self._held_back(delivery)
        # Written first, so that not even a crash leaves a removal unrecorded.
        entry = self.outbox.note(delivery, self.remover.verb, outcome or "started")
        if outcome is None:
            try:
                self.remover.remove(delivery.alert)
            except DeliveryError as error:
                self.outbox.amend(entry, "failed", str(error))
                raise
            self.outbox.amend(entry, "done")
        log.info(
            "%s: %s %s: %s",
            self.outbox.outlet,
            self.remover.verb,
            delivery.alert_id,
            outcome or "done",
        )
