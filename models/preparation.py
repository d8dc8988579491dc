"""The two papers' preprocessing, as further rules around the normaliser's own."""

from functools import cached_property

from pydantic import BaseModel, ConfigDict

from elek.core.extras import optional
from elek.models import normalise
from elek.models.normalise import Alignment, Rule, rule
from elek.models.stemmer import stem

_CLEANING = rule(r"</?[a-z][^<>]{0,256}>|&#?\w{1,8};|\p{Extended_Pictographic}", lambda _: " ")
_STEMMING = rule(r"\p{Cyrillic}+", lambda word: stem(word[0]))
_SPACING = (rule(" {2,}", lambda _: " "), rule("^ | $", lambda _: ""))


class Preparation(BaseModel):
    """What is done to a text before a model reads it. By default it is only normalised."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    clean: bool = False
    """Drop HTML and emoji, which the normaliser would turn into words."""
    segment: bool = False
    """Split Chinese into words with jieba."""
    stop_words: tuple[str, ...] = ()
    stem: bool = False

    @cached_property
    def rules(self) -> tuple[Rule, ...]:
        after = []
        if self.segment:
            cut = optional("rjieba", "research").cut
            after.append(
                rule(r"[\p{Han},]+", lambda run: f" {' '.join(cut(run[0]))} ".replace(",", ""))
            )
        if stop_words := frozenset(self.stop_words):
            after.append(rule("[^ ,]+", lambda word: "" if word[0] in stop_words else word[0]))
        if self.stem:
            after.append(_STEMMING)
        before = [_CLEANING] if self.clean else []
        return (*before, *normalise.RULES, *after, *(_SPACING if after else ()))

    def apply(self, text: str) -> str:
        return normalise.normalise(text, self.rules)

    def align(self, text: str) -> Alignment:
        return normalise.align(text, self.rules)
