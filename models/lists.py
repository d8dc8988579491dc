"""Finding a list's words and phrases in a normalised text, however long the list is."""

from collections.abc import Iterator

import regex

from elek.core.errors import SettingsError
from elek.core.policy_settings import WordList
from elek.models.normalise import normalise

# Chinese has no spaces, so each of its characters is a token.
_TOKEN = regex.compile(r"(?V1)\p{Han}|[[\w'*]--\p{Han}]+")


class Matcher:
    """Whole words only. One that ends in `*` takes any ending."""

    def __init__(self, settings: WordList) -> None:
        self.settings, self.rule = settings, f"{settings.action}:{settings.name}"
        self._whole: set[tuple[str, ...]] = set()
        self._begun: set[tuple[str, ...]] = set()
        for word in settings.words:
            if not (tokens := tuple(_TOKEN.findall(normalise(word)))):
                raise SettingsError(
                    f"{word!r} in the list {settings.name} has nothing that a model reads: "
                    "links, handles and punctuation are dropped"
                )
            (self._begun if word.rstrip().endswith("*") else self._whole).add(tokens)
        self._lengths = sorted({len(each) for each in self._whole | self._begun}, reverse=True)
        self._stems = {len(each[-1]) for each in self._begun}

    def __repr__(self) -> str:
        return repr(self.settings)

    def applies(self, channel: str | None) -> bool:
        return not self.settings.channels or channel in self.settings.channels

    def find(self, text: str) -> Iterator[tuple[int, int]]:
        found = list(_TOKEN.finditer(text))
        tokens = tuple(each[0] for each in found)
        for at in range(len(tokens)):
            for length in self._lengths:
                if at + length <= len(tokens) and self._holds(tokens[at : at + length]):
                    yield found[at].start(), found[at + length - 1].end()
                    break

    def _holds(self, run: tuple[str, ...]) -> bool:
        return run in self._whole or any(
            (*run[:-1], run[-1][:letters]) in self._begun for letters in self._stems
        )
