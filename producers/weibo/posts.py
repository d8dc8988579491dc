"""Weibo's posts and comments as the fields of a post: from the site, and from crawlers' files."""

import re
from datetime import datetime
from typing import Any

from elek.producers.live.feed import MENTION

_MENTION = re.compile(r"@[\w-]{2,30}(?=[:：\s])")
_CUT = re.compile(r"(?:\.\.\.|…)\s*全文\s*$")
_BEIJING = {"TIMEZONE": "+0800", "RETURN_AS_TIMEZONE_AWARE": True, "PREFER_DATES_FROM": "past"}


def plain(markup: str) -> str:
    """The text of Weibo's HTML, with each emoji's name, and with no person's."""
    from bs4 import BeautifulSoup

    soup = BeautifulSoup(f"<p>{markup}</p>", "html.parser")
    for tag in soup.find_all(["br", "img"]):
        tag.replace_with("\n" if tag.name == "br" else str(tag.get("alt", "")))
    for link in soup.find_all("a"):
        if link.get_text().startswith("@"):
            link.replace_with(f"{MENTION} ")
    return soup.get_text().strip()


def moment(written: str) -> datetime | None:
    """Any of the site's forms, such as "5分钟前". One without a zone is Beijing time."""
    import dateparser

    year_first = re.sub(r"([+-]\d{4}) (\d{4})$", r"\2 \1", written)
    return dateparser.parse(year_first, languages=["zh", "en"], settings=_BEIJING)


def _fields(id_: object, text: str, post: object) -> dict[str, Any]:
    return {
        "source": "weibo",
        "id": id_,
        "text": text,
        "partial": bool(_CUT.search(text)),
        "url": f"https://m.weibo.cn/detail/{post}",
    }


def status(raw: dict[str, Any], markup: str) -> dict[str, Any]:
    """`markup` is the full text where there is one. Its author's timeline is the channel."""
    author = (raw.get("user") or {}).get("id")
    return _fields(raw["id"], plain(markup), raw["id"]) | {
        "channel": author,
        "author": author,
        "created_at": moment(raw.get("created_at", "")),
    }


def comment(raw: dict[str, Any], post: str) -> dict[str, Any]:
    return status(raw, raw["text"]) | {"channel": post, "url": f"https://m.weibo.cn/detail/{post}"}


def crawled(cells: dict[str, Any]) -> dict[str, Any]:
    """A row of weibo-crawler or weibo-search."""
    id_ = str(cells["id"]).strip("\ufeff\t ")
    text = next(cells[name] for name in ("正文", "微博正文", "text") if name in cells)
    text = plain(text) if re.search(r"<(?:a|br|span)\b", text) else _MENTION.sub(MENTION, text)
    written = next(filter(None, map(cells.get, ("完整日期", "日期", "发布时间", "created_at"))), "")
    # The crawlers' own ISO form needs only its zone, and is a hundred times quicker to read.
    iso = re.fullmatch(r"\d{4}-\d\d-\d\d[ T][\d:]+", written)
    return _fields(id_, text, cells.get("weibo_id") or id_) | {
        "channel": cells.get("weibo_id") or cells.get("user_id"),
        "author": cells.get("user_id") or cells.get("用户昵称") or cells.get("user_screen_name"),
        "created_at": f"{written}+08:00" if iso else written and moment(written),
    }
