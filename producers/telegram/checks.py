"""What `elek doctor` tries of a bot: its token, its chats and its rights."""

from collections.abc import Sequence, Set

from elek.producers.live.feed import Finding
from elek.producers.live.reactions import UnavailableError
from elek.producers.telegram import posts
from elek.producers.telegram.client import Telegram

_PRIVACY = "turn it off with /setprivacy at @BotFather and add the bot to the group again"


def check(client: Telegram, chats: Sequence[str] | None, admin_chats: Set[str]) -> list[Finding]:
    me = client.call("getMe")
    hears_all = bool(me.get("can_read_all_group_messages"))
    findings = [Finding(True, f"the token belongs to @{me['username']}")]
    if client.call("getWebhookInfo").get("url"):
        findings.append(Finding(False, "it has a webhook; remove that, or use another bot"))
    if chats is not None and not chats:
        findings.append(
            Finding(True, "privacy mode is off")
            if hears_all
            else Finding(False, f"privacy mode hides messages unless it is an admin; {_PRIVACY}")
        )
    findings += [_check_chat(client, chat, me["id"], hears_all) for chat in chats or ()]
    return findings + [_check_admin_chat(client, chat) for chat in sorted(admin_chats)]


def _check_admin_chat(client: Telegram, chat: str) -> Finding:
    try:
        found = client.call("getChat", chat_id=chat)
    except UnavailableError as error:
        return Finding(False, f"{chat}: {error}; add the bot there, or write to it first")
    if chat not in posts.names(found):
        return Finding(False, f"{chat} has been upgraded; give the sink {found['id']}")
    return Finding(True, f"{chat}: the bot can reach the admin chat")


def _check_chat(client: Telegram, chat: str, bot: int, hears_all: bool) -> Finding:
    try:
        found = client.call("getChat", chat_id=chat)
        member = client.call("getChatMember", chat_id=found["id"], user_id=bot)
    except UnavailableError as error:
        return Finding(False, f"{chat}: {error}; add the bot to the chat")
    if not chat.startswith("@") and str(found["id"]) != chat:
        return Finding(False, f"{chat} has been upgraded; list it as {found['id']}")
    chat += f" (channel {found['id']})" * chat.startswith("@")
    if member["status"] == "administrator":
        may = "may" if member.get("can_delete_messages") else "has no right to"
        return Finding(True, f"{chat}: the bot is an admin, and {may} delete messages")
    if member["status"] in ("left", "kicked") or found["type"] == "channel":
        return Finding(False, f"{chat}: the bot is not an admin there; add it as one")
    if hears_all:
        return Finding(True, f"{chat}: the bot is a member, with privacy mode off")
    return Finding(
        False, f"{chat}: privacy mode hides its messages; make it an admin, or {_PRIVACY}"
    )
