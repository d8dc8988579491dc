"""YouTube's objects as the fields of a post."""

import html
import re
from typing import Any

from elek.producers.live.feed import MENTION

# A reply opens with the handle that it answers, which may be in any script.
_ADDRESSEE = re.compile(r"^\u200b?@@?[\w.·-]{3,30}(?=\s)")


def comment_fields(video: str | None, comment_id: str, text: str) -> dict[str, Any]:
    """What a comment has in common, whether from the API or from an archive."""
    url = video and f"https://www.youtube.com/watch?v={video}&lc={comment_id}"
    return {
        "source": "youtube",
        "id": comment_id,
        "text": _ADDRESSEE.sub(MENTION, text),
        "url": url,
    }


def comment(raw: dict[str, Any], thread: dict[str, Any]) -> dict[str, Any]:
    """Only the thread knows the video, and its `channelId` is the video's owner."""
    snippet, video = raw["snippet"], thread["snippet"].get("videoId")
    text = snippet.get("textOriginal") or snippet.get("textDisplay", "")
    return comment_fields(video, raw["id"], text) | {
        "channel": thread["snippet"].get("channelId") or video,
        "author": (snippet.get("authorChannelId") or {}).get("value"),
        "created_at": snippet.get("publishedAt"),
    }


def found_video(raw: dict[str, Any]) -> dict[str, Any]:
    snippet, video = raw["snippet"], raw["id"]["videoId"]
    description = snippet.get("description", "")
    return {
        "source": "youtube",
        "id": video,
        "channel": snippet.get("channelId"),
        "author": snippet.get("channelId"),
        "text": html.unescape(f"{snippet['title']}\n{description}").strip(),
        "partial": description.endswith("..."),
        "created_at": snippet.get("publishedAt"),
        "url": f"https://www.youtube.com/watch?v={video}",
    }


def chat_message(raw: dict[str, Any], video: str, channel: str) -> dict[str, Any]:
    """`displayMessage` is not used: for a gift or a payment it is YouTube's own words."""
    snippet = raw["snippet"]
    details = [value for name, value in snippet.items() if name.endswith("Details")]
    said = [each.get("messageText") or each.get("userComment") or "" for each in details]
    return comment_fields(None, raw["id"], "".join(said)) | {
        "channel": channel,
        "author": snippet.get("authorChannelId"),
        "created_at": snippet.get("publishedAt"),
        "url": f"https://www.youtube.com/watch?v={video}",
    }
