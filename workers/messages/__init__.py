"""What the console and the admin chat say, in four languages. Translations are model-written."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from elek.core.alert_settings import Language
from elek.core.records import OFFENSIVE, Trend, Verdict


@dataclass(frozen=True)
class Messages:
    language: str
    texts: Mapping[str, str]

    def __call__(self, key: str, **values: object) -> str:
        return self.texts[key].format(**values)

    def label(self, name: str | None) -> str:
        """A user's own category is shown as it is named."""
        return self.texts.get(f"label_{name or OFFENSIVE}") or str(name)

    def rule(self, verdict: Verdict) -> str:
        return self("labelled_before") if verdict.decided else (verdict.rule or "")[:80]

    def reason(self, verdict: Verdict) -> str:
        why = self.rule(verdict) or f"{verdict.score or 0:.0%}"
        return f"{self.label(verdict.label)[:64]} · {why}"

    def trend(self, trend: Trend) -> str:
        figures = {"count": trend.count, "posts": trend.posts, "normal": f"{trend.normal or 0:.0%}"}
        return f"{self(trend.type)}: {self(f'{trend.type}_summary', **figures)}"


MESSAGES = {
    code: Messages(code, tomllib.loads(Path(__file__).with_name(f"{code}.toml").read_text("utf-8")))
    for code in get_args(Language)
}
ENGLISH = MESSAGES["en"]
