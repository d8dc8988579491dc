"""From the blocks of the settings to each platform's feeds, chats and actions."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from elek.core.alert_settings import ActionSettings, TelegramSink
from elek.core.errors import SettingsError
from elek.core.seams import Chat, Cursors, Remover
from elek.core.settings import Settings
from elek.producers.live.feed import Feed
from elek.producers.telegram.actions import AdminChat, TelegramRemover
from elek.producers.telegram.client import Telegram
from elek.producers.telegram.source import telegram_feed
from elek.producers.vk.actions import VkRemover
from elek.producers.vk.source import vk_feeds
from elek.producers.weibo.source import weibo_feeds
from elek.producers.youtube.actions import YouTubeRemover
from elek.producers.youtube.source import youtube_feeds


@contextmanager
def open_feeds(settings: Settings, saved: Cursors) -> Iterator[list[Feed]]:
    """Nothing is contacted yet. `saved` keeps the budgets.

    A bot has one stream of updates, so its source also reads the presses in its admin chats. A bot
    that is no source gets a feed for those alone.
    """
    with ExitStack() as connections:
        feeds, bots, admin_chats = [], {}, defaultdict(list)
        for sink in settings.sinks:
            if sink.type == "telegram":
                client = Telegram.open(sink, connections)
                bots[client.bot] = client
                admin_chats[client.bot].append(sink.chat)
        for source in settings.sources:
            match source.platform:
                case "youtube":
                    made = youtube_feeds(source, saved, connections)
                case "telegram":
                    client = Telegram.open(source, connections)
                    bots.pop(client.bot, None)
                    made = iter([telegram_feed(client, source.chats, admin_chats[client.bot])])
                case "vk":
                    made = vk_feeds(source, saved, connections)
                case "weibo":
                    made = weibo_feeds(source, connections)
            feeds += [replace(feed, silent_hours=source.silent_hours) for feed in made]
        feeds += [telegram_feed(client, None, admin_chats[bot]) for bot, client in bots.items()]
        names = [feed.name for feed in feeds]
        if twice := next((name for name in names if names.count(name) > 1), None):
            raise SettingsError(f"{twice} is listed twice among the sources")
        yield feeds


def open_chat(sink: TelegramSink, connections: ExitStack) -> Chat:
    return AdminChat(Telegram.open(sink, connections), sink.chat)


def open_remover(action: ActionSettings, saved: Cursors, connections: ExitStack) -> Remover:
    match action.platform:
        case "telegram":
            return TelegramRemover(Telegram.open(action, connections))
        case "vk":
            return VkRemover(action, saved, connections)
        case "youtube":
            return YouTubeRemover(action, connections)
