"""Telegram's messages as the fields of a post: from the Bot API, and from a desktop export."""

from typing import Any

from elek.producers.live.feed import MENTION


def message(raw: dict[str, Any]) -> dict[str, Any]:
    """The text or the caption. What the message quotes or answers is someone else's."""
    chat = raw["chat"]
    # Behind `sender_chat`, `from` is one placeholder for every channel.
    sender = raw.get("sender_chat") or raw.get("from") or chat
    entities = raw.get("entities") or raw.get("caption_entities") or []
    return {
        "source": "telegram",
        "channel": chat["id"],
        "id": raw["message_id"],
        "text": _without_names(raw.get("text") or raw.get("caption") or "", entities),
        "author": sender["id"],
        "created_at": raw.get("date"),
        "url": _link(chat, raw["message_id"]),
    }


def names(chat: dict[str, Any]) -> set[str]:
    """The ways in which settings may name a chat."""
    return {str(chat.get("id")), f"@{chat.get('username', '').lower()}"}


def _without_names(text: str, entities: list[dict[str, Any]]) -> str:
    """Any words can be linked to a user, so only the user's own name is taken out."""
    units = text.encode("utf-16-le", "surrogatepass")
    for entity in sorted(entities, key=lambda each: -each["offset"]):
        if entity["type"] == "text_mention":
            start, end = 2 * entity["offset"], 2 * (entity["offset"] + entity["length"])
            name = " ".join(entity["user"].get(part, "") for part in ("first_name", "last_name"))
            if set(units[start:end].decode("utf-16-le", "replace").split()) <= set(name.split()):
                units = units[:start] + MENTION.encode("utf-16-le") + units[end:]
    return units.decode("utf-16-le", "replace")


def _link(chat: dict[str, Any], number: int) -> str | None:
    if chat.get("type") not in ("supergroup", "channel"):
        return None
    place = chat.get("username") or f"c/{str(chat['id']).removeprefix('-100')}"
    return f"https://t.me/{place}/{number}"


def exported(raw: dict[str, Any], chat: dict[str, Any]) -> dict[str, Any]:
    """With the Bot API's ids, so that an export and a live feed of one chat agree."""
    parts = raw.get("text") or "" if raw["type"] == "message" else ""
    if isinstance(parts, list):
        parts = "".join(part if isinstance(part, str) else part["text"] for part in parts)
    kind = str(chat.get("type"))
    large = kind.endswith(("supergroup", "channel"))
    prefix = "-100" if large else "-" if kind.endswith("group") else ""
    author = str(raw.get("from_id", ""))
    for theirs, ours in (("user", ""), ("channel", "-100"), ("chat", "-")):
        author = author.replace(theirs, ours)
    return {
        "source": "telegram",
        "channel": f"{prefix}{chat['id']}" if "id" in chat else None,
        "id": raw["id"],
        "text": parts,
        "author": author,
        # `date` is in the exporter's own zone, which the file does not name.
        "created_at": raw.get("date_unixtime"),
        "url": f"https://t.me/c/{chat['id']}/{raw['id']}" if large and "id" in chat else None,
    }
