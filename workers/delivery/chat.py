"""Alerts in the admin chat: one message each, or a digest during a raid or behind a backlog."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from pydantic import BaseModel

from elek.core.alert_settings import ActionSettings
from elek.core.records import Alert
from elek.core.seams import Button, Chat, Cursors
from elek.core.store.outbox import Delivery, Outbox
from elek.core.store.rows import key_of
from elek.workers import showing
from elek.workers.delivery.courier import Parcel
from elek.workers.messages import Messages

_BETWEEN_MESSAGES = 1.0
_DIGEST_EVERY = 120.0
# A raid is over when no digest has had a few posts for this long.
_RAID_LINGERS, _FEW = 600.0, 3
_BACKLOG = 10
_EXCERPT, _DIGEST_EXCERPT, _DIGEST_POSTS = 1500, 140, 5
_LONGEST_NAME, _LONGEST_LINK = 64, 300


class _Raid(BaseModel):
    until: float = 0
    next_digest: float = 0


def _place(delivery: Delivery) -> str:
    return key_of(delivery.alert.source, delivery.alert.channel)


def _is_raid(delivery: Delivery) -> bool:
    return delivery.alert.trend is not None and delivery.alert.trend.type == "raid"


@dataclass(frozen=True)
class ChatOutlet:
    """`saved` remembers raids, so that a restart does not end one."""

    chat: Chat
    say: Messages
    actions: Sequence[ActionSettings]
    outbox: Outbox
    saved: Cursors

    def pack(self, due: Sequence[Delivery]) -> Iterator[Parcel]:
        if news := next(filter(_is_raid, due), None):
            yield Parcel([news], partial(self._announce, news), _BETWEEN_MESSAGES)
            return
        for place in dict.fromkeys(map(_place, due)):
            own, raid = [each for each in due if _place(each) == place], self._raid(place)
            raging = time.time() < raid.until
            if raging and time.time() < raid.next_digest:
                self.outbox.postpone(own, raid.next_digest)
            elif len(own) > (1 if raging else _BACKLOG):
                yield Parcel(own, partial(self._digest, own), _BETWEEN_MESSAGES)
            else:
                yield Parcel(own[:1], partial(self._single, own[0]), _BETWEEN_MESSAGES)

    def _raid(self, place: str) -> _Raid:
        return _Raid.model_validate_json(self.saved.cursor(self._name(place)) or "{}")

    def _name(self, place: str) -> str:
        return f"raid:{self.outbox.outlet}:{place}"

    def _hold_back(self, place: str) -> None:
        raid = _Raid(until=time.time() + _RAID_LINGERS, next_digest=time.time() + _DIGEST_EVERY)
        self.saved.save_cursor(self._name(place), raid.model_dump_json())

    def _announce(self, delivery: Delivery) -> None:
        self._single(delivery)
        self._hold_back(_place(delivery))

    def _where(self, alert: Alert) -> str:
        names = filter(None, [alert.source, alert.channel, alert.replay and self.say("replayed")])
        return " · ".join(" ".join(str(name).split())[:_LONGEST_NAME] for name in names)

    def _single(self, delivery: Delivery) -> None:
        alert, say = delivery.alert, self.say
        if alert.trend:
            lines = [f"🚨 {say.trend(alert.trend)}", self._where(alert)]
            lines += [say("digest_follows")] * _is_raid(delivery)
            ids = ", ".join(id_[:_LONGEST_NAME] for id_ in alert.trend.post_ids)
            self.chat.send(_joined(lines), f"{say('posts')}: {ids}", [])
            return
        buttons = [
            Button(say("abusive"), "abusive", delivery.alert_id),
            Button(say("fine"), "fine", delivery.alert_id),
        ]
        for action in filter(lambda each: each.covers(alert), self.actions):
            caption = say("hold" if action.platform == "youtube" else "delete")
            caption += f" ({say('outcome_dry_run')})" * action.dry_run
            buttons[2:] = [Button(caption, "delete", delivery.alert_id)]
        lines = [f"⚠️ {say.reason(alert)}", self._where(alert), _link(alert)]
        self.chat.send(_joined(lines), showing.excerpt(alert.text, alert, _EXCERPT), buttons)

    def _digest(self, deliveries: Sequence[Delivery]) -> None:
        say, alerts = self.say, [each.alert for each in deliveries]
        kinds = Counter(say(a.trend.type) if a.trend else say.label(a.label) for a in alerts)
        distinct = {alert.fingerprint or alert.text: alert for alert in alerts if not alert.trend}
        worst = sorted(distinct.values(), key=lambda alert: -(alert.score or 0))[:_DIGEST_POSTS]
        lines = [f"📋 {say('digest', count=len(alerts))}", self._where(alerts[0])]
        lines.append(", ".join(f"{name[:_LONGEST_NAME]} {n}" for name, n in kinds.most_common(8)))
        lines += [f"{at}. {_link(a)}" for at, a in enumerate(worst, 1) if _link(a)]
        quotes = (" ".join(showing.excerpt(a.text, a, _DIGEST_EXCERPT).split()) for a in worst)
        self.chat.send(_joined(lines), _joined([f"{n}. {q}" for n, q in enumerate(quotes, 1)]), [])
        if len(alerts) >= _FEW:
            self._hold_back(_place(deliveries[0]))


def _link(alert: Alert) -> str:
    link = showing.link(alert.url)
    return link if link and len(link) <= _LONGEST_LINK else ""


def _joined(lines: Sequence[str]) -> str:
    return "\n".join(filter(None, lines))
