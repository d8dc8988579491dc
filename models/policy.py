"""From a reading to a decision. It is applied to each post, and never cached."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import starmap
from typing import Any

from elek.core.errors import InputError, SettingsError
from elek.core.policy_settings import Threshold
from elek.core.records import NEUTRAL, OFFENSIVE, Label, Post, Span, Verdict
from elek.core.settings import Settings
from elek.models.labels import Labels
from elek.models.lists import Matcher
from elek.models.normalise import align, normalise

_MOST_SPANS = 100


@dataclass(frozen=True)
class Policy:
    labels: Labels
    threshold: float
    thresholds: Sequence[Threshold] = ()
    lists: Sequence[Matcher] = ()

    @classmethod
    def of(cls, labels: Labels, own_threshold: float, settings: Settings) -> "Policy":
        """A category that the model lacks is refused: its rule could never act."""

        def spelled(name: str) -> str:
            try:
                found = labels.check(Label(label=name, text=name)).label
            except (InputError, ValueError) as error:
                raise SettingsError(f"in thresholds or lists, {error}") from None
            if found == NEUTRAL:
                raise SettingsError(f"in thresholds or lists, {name!r} is no kind of abuse")
            return str(found)

        thresholds = [
            each.model_copy(update={"categories": tuple(map(spelled, each.categories))})
            for each in settings.thresholds
        ]
        lists = [
            Matcher(each.model_copy(update={"label": spelled(each.label)}))
            for each in settings.lists
        ]
        return cls(labels, settings.threshold or own_threshold, thresholds, lists)

    def decide(
        self,
        score: float,
        categories: Mapping[str, float],
        channel: str | None = None,
        language: str | None = None,
    ) -> tuple[bool, str]:
        """Whether to flag, and the label."""
        if score < self._lowest and not self.labels.exclusive:
            return False, self.labels.harmless
        # A category stands out when it is likelier than not, given that the post is abusive.
        found = [name for name, p in categories.items() if p >= score / 2] or [OFFENSIVE]
        flagged = any(score >= self._threshold(channel, language, name) for name in found)
        top = max(categories, key=categories.__getitem__, default=OFFENSIVE)
        if self.labels.exclusive:
            return flagged, top if categories.get(top, 0) > 1 - score else self.labels.harmless
        if not flagged:
            return False, self.labels.harmless
        return True, top if top in found else OFFENSIVE

    def nearly_flags(self, verdict: Verdict, share: float) -> bool:
        """Whether its score has reached this share of its own threshold."""
        if (score := (verdict.score or 0) / share) < self._lowest:
            return False
        categories = {name: p / share for name, p in verdict.categories.items()}
        return self.decide(score, categories, verdict.channel, verdict.language)[0]

    @cached_property
    def _lowest(self) -> float:
        return min([self.threshold, *(each.threshold for each in self.thresholds)])

    def _threshold(self, channel: str | None, language: str | None, category: str) -> float:
        """That of the first entry which fits."""
        for each in self.thresholds:
            conditions = (
                (channel, each.channels),
                (language, each.languages),
                (category, each.categories),
            )
            if all(own in wanted for own, wanted in conditions if wanted):
                return each.threshold
        return self.threshold

    def listed(
        self, post: Post, verdict: Verdict, judge: Callable[[list[Post]], Iterable[Verdict]]
    ) -> Verdict:
        """The verdict as the lists leave it. An allowed phrase excuses only itself: it is taken
        out, and `judge` gives the model's verdict on the rest.
        """
        matchers = [each for each in self.lists if each.applies(post.channel)]
        if not matchers or verdict.error:
            return verdict
        text, excuse, allowed = normalise(post.text), None, []
        for matcher in (each for each in matchers if each.settings.action == "allow"):
            if found := list(matcher.find(text)):
                text, excuse = _blanked(text, found), excuse or matcher.rule
                allowed += found
        changes: dict[str, Any] = {}
        for matcher in (each for each in matchers if each.settings.action == "block"):
            if found := list(matcher.find(text))[:_MOST_SPANS]:
                places = map(align(post.text).original, *zip(*found, strict=True))
                changes = {"flagged": True, "label": matcher.settings.label, "rule": matcher.rule}
                changes["spans"] = [Span(start=start, end=end) for start, end in places]
                return verdict.model_copy(update=changes)
        if not (excuse and verdict.flagged):
            return verdict
        # In the original, whose punctuation tells the model where sentences end.
        rest = _blanked(post.text, [*starmap(align(post.text).original, allowed)])
        again = judge([post.model_copy(update={"text": rest})]) if normalise(rest) else ()
        if any(each.flagged or each.error for each in again):
            return verdict
        changes = {"flagged": False, "label": self.labels.harmless, "rule": excuse, "spans": []}
        return verdict.model_copy(update=changes)


def _blanked(text: str, stretches: Sequence[tuple[int, int]]) -> str:
    characters = list(text)
    for start, end in stretches:
        characters[start:end] = " " * (end - start)
    return "".join(characters)
