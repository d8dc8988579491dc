"""`elek init`."""

import os
import re
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from elek.cli import options

_TEMPLATE = Path(__file__).with_name("template.toml")
_SECRETS = {
    "telegram": "The bot's token, from @BotFather",
    "youtube": "The YouTube API key",
    "vk": "The community's token",
    "weibo": "The Cookie header of a browser on m.weibo.cn",
}
_VIDEO_LINK = re.compile(r"[?&]v=|youtu\.be/|/shorts/|/live/|^[\w-]{11}$")


def _targets(metavar: str, help_: str) -> Any:
    return typer.Option(metavar=metavar, help=f"{help_} May be repeated.")


def init(
    *,
    telegram: Annotated[
        list[str] | None, _targets("CHAT", "A group or channel: @name or id.")
    ] = None,
    youtube: Annotated[
        list[str] | None, _targets("LINK", "A channel's @handle, or a video.")
    ] = None,
    vk: Annotated[list[str] | None, _targets("COMMUNITY", "A community's name or link.")] = None,
    weibo: Annotated[list[str] | None, _targets("WORDS", "What to search for.")] = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Write a commented elek.toml. On a terminal it asks for what is missing."""
    import tomli_w

    from elek.core.errors import SettingsError
    from elek.core.settings import settings_file
    from elek.core.source_settings import token_variable

    path = settings_file()
    if path.exists() and not overwrite:
        raise SettingsError(f"{path} exists; edit it, or add --overwrite to replace it")
    given = {"telegram": telegram, "youtube": youtube, "vk": vk, "weibo": weibo}
    chosen = {platform: targets for platform, targets in given.items() if targets}
    if not chosen and sys.stdin.isatty():
        chosen = _ask()

    content, unset = _TEMPLATE.read_text(encoding="utf-8"), []
    for platform, targets in chosen.items():
        block: dict[str, Any] = {"platform": platform}
        # A token is never an argument: the shell's history and the process list would show it.
        if not os.environ.get(variable := token_variable(platform)):
            if sys.stdin.isatty():
                block["token"] = typer.prompt(_SECRETS[platform], hide_input=True).strip()
            else:
                unset.append(variable)
        for target in targets:
            block.setdefault(_kind(platform, target), []).append(target)
        content += f"\n[[sources]]\n{tomli_w.dumps(block)}"
    path.touch()
    path.chmod(0o600)
    path.write_text(content, encoding="utf-8")

    first = f"set {' and '.join(unset)}, " if unset else "" if chosen else "fill in a source, "
    typer.echo(f"Wrote {path}. Next: {first}run `elek doctor`, then `elek run --serve`.")
    typer.echo("For alerts on your phone, fill in its [[sinks]] block.")


def _ask() -> dict[str, list[str]]:
    question = f"Platform ({', '.join(_SECRETS)}), or Enter to fill it in later"
    while platform := typer.prompt(question, default="", show_default=False).strip().lower():
        if platform in _SECRETS:
            what = "Words to search for" if platform == "weibo" else "The channel's name or link"
            return {platform: [typer.prompt(what).strip()]}
    return {}


def _kind(platform: str, target: str) -> str:
    if platform == "youtube":
        return "videos" if _VIDEO_LINK.search(target) else "channels"
    return {"telegram": "chats", "vk": "communities", "weibo": "searches"}[platform]
