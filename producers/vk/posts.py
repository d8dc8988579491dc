"""VK's posts and comments as the fields of a post, from the API and from dumps of it."""

import re
from collections.abc import Iterator
from typing import Any

from elek.producers.live.feed import MENTION

_LINKED = re.compile(r"\[((?:id|club|public)\d+|https?://[^|\]\s]{1,2000})\|([^\]]{0,2000})\]")
_NAME = re.compile(r"\w[\w-]*(?: \w[\w-]*)?")


def _unlink(match: re.Match[str]) -> str:
    # Any words can label a link. What does not look like a name is the author's own, and is kept.
    is_name = not match[1].startswith("http") and _NAME.fullmatch(match[2]) and match[2].istitle()
    return MENTION if is_name else match[2]


def _common(raw: dict[str, Any], owner: int | None) -> dict[str, Any]:
    return {
        "source": "vk",
        "channel": owner,
        "text": _LINKED.sub(_unlink, raw.get("text") or ""),
        "author": raw.get("signer_id") or raw.get("from_id") or None,
        "created_at": raw.get("date"),
    }


def wall_post(raw: dict[str, Any]) -> dict[str, Any]:
    """Its own words. A reposted original is someone else's."""
    url = f"https://vk.ru/wall{raw['owner_id']}_{raw['id']}"
    return _common(raw, raw["owner_id"]) | {"id": f"post-{raw['id']}", "url": url}


def comment(raw: dict[str, Any]) -> dict[str, Any]:
    """Ids are unique only within a wall, which is the channel."""
    owner, post = raw.get("post_owner_id") or raw.get("owner_id"), raw.get("post_id")
    thread = "".join(f"&thread={root}" for root in (raw.get("parents_stack") or [])[:1])
    url = f"https://vk.ru/wall{owner}_{post}?reply={raw['id']}{thread}" if owner and post else None
    return _common(raw, owner) | {"id": f"comment-{raw['id']}", "url": url}


def dumped(raw: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """An object of a dump, and the replies that stand inside it."""
    is_comment = "owner_id" not in raw or {"post_id", "thread", "parents_stack"} & raw.keys()
    yield comment(raw) if is_comment else wall_post(raw)
    yield from map(comment, (raw.get("thread") or {}).get("items", []))
