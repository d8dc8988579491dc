"""Deleting a comment or a post from a wall."""

from contextlib import ExitStack

from elek.core.alert_settings import VkAction
from elek.core.errors import DeliveryError
from elek.core.records import Alert
from elek.core.seams import Cursors
from elek.producers.live.budget import Share
from elek.producers.live.reactions import delivering
from elek.producers.vk.client import Vk, connect

_METHODS = {"comment": "wall.deleteComment", "post": "wall.delete"}


class VkRemover:
    verb = "delete"

    def __init__(self, settings: VkAction, saved: Cursors, stack: ExitStack) -> None:
        http, calls = connect(settings, saved, stack)
        # A token stops once all its targets are denied. The dummy keeps one post from doing that.
        self._client = Vk(http, Share(calls), settings.outlet, denied={"": False})

    def remove(self, alert: Alert) -> None:
        kind, _, number = alert.id.partition("-")
        if kind not in _METHODS:
            raise DeliveryError("its id names neither a VK post nor a comment", final=True)
        with delivering(refusal_is_final=True):
            self._client.call(_METHODS[kind], owner_id=alert.channel, **{f"{kind}_id": number})
