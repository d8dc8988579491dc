"""From the `[[sources]]` of the settings to their feeds."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from elek.core.errors import SettingsError
from elek.core.seams import Cursors
from elek.core.source_settings import SourceSettings
from elek.producers.live.feed import Feed
from elek.producers.telegram.source import telegram_feeds
from elek.producers.vk.source import vk_feeds
from elek.producers.weibo.source import weibo_feeds
from elek.producers.youtube.source import youtube_feeds


@contextmanager
def open_feeds(
    sources: Sequence[SourceSettings], saved: Cursors
) -> Iterator[list[tuple[Feed, SourceSettings]]]:
    """Each feed with its settings. Nothing is contacted yet. `saved` keeps the budgets."""
    with ExitStack() as connections:
        feeds = []
        for source in sources:
            match source.platform:
                case "youtube":
                    made = youtube_feeds(source, saved, connections)
                case "telegram":
                    made = telegram_feeds(source, connections)
                case "vk":
                    made = vk_feeds(source, saved, connections)
                case "weibo":
                    made = weibo_feeds(source, connections)
            feeds += [(feed, source) for feed in made]
        names = [feed.name for feed, _ in feeds]
        if twice := next((name for name in names if names.count(name) > 1), None):
            raise SettingsError(f"{twice} is listed twice among the sources")
        yield feeds
