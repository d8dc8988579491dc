"""From the sinks and actions of the settings to couriers that serve them."""

from contextlib import ExitStack, closing

from elek.core.alert_settings import (
    ActionSettings,
    FileSink,
    SinkSettings,
    TelegramSink,
    WebhookSink,
)
from elek.core.settings import Settings
from elek.core.store import Store
from elek.core.store.outbox import Outbox
from elek.producers.platforms import open_chat, open_remover
from elek.workers.delivery.actions import ActionOutlet
from elek.workers.delivery.chat import ChatOutlet
from elek.workers.delivery.courier import Courier, Outlet
from elek.workers.delivery.files import FileOutlet
from elek.workers.delivery.webhooks import WebhookOutlet
from elek.workers.messages import MESSAGES


def open_outlet(
    block: SinkSettings | ActionSettings, settings: Settings, store: Store, connections: ExitStack
) -> Outlet:
    """Nothing is contacted yet, but a missing secret is named."""
    outbox = Outbox(store.database, block.outlet)
    match block:
        case FileSink():
            return FileOutlet(block.path)
        case WebhookSink():
            return connections.enter_context(closing(WebhookOutlet(block)))
        case TelegramSink():
            chat = open_chat(block, connections)
            return ChatOutlet(chat, MESSAGES[block.language], settings.actions, outbox, store)
    return ActionOutlet(open_remover(block, store, connections), block, outbox)


def open_couriers(settings: Settings, store: Store, connections: ExitStack) -> list[Courier]:
    return [
        Courier(
            Outbox(store.database, block.outlet), open_outlet(block, settings, store, connections)
        )
        for block in (*settings.sinks, *settings.actions)
    ]
