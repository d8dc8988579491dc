"""What a model's outputs mean."""

import re

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from elek.core.errors import InputError
from elek.core.records import NEUTRAL, OFFENSIVE, Label

Floats = NDArray[np.float32]
HARMLESS = re.compile(
    r"neutral|harmless|fine|normal|clean|safe|benign|neither|none|ok|no|false|0|no[nt][ _-].+"
)
_ABUSIVE = re.compile(r"offensive|abusive|abuse|toxic|yes|true|1")
_TINY = 1e-6


class Labels(BaseModel):
    """A model has one output for harm as such, then one for each category.

    Single-label (`exclusive`): the outputs are a softmax, and the first is the harmless class.
    Multi-label: each output is a sigmoid, and the first is abuse of any kind.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    categories: tuple[str, ...]
    exclusive: bool = False
    harmless: str = NEUTRAL

    @property
    def outputs(self) -> int:
        return 1 + len(self.categories)

    @property
    def names(self) -> tuple[str, ...]:
        """Of the outputs."""
        return self.harmless if self.exclusive else OFFENSIVE, *self.categories

    def check(self, label: Label) -> Label:
        """With its name as this model spells it. Raises `InputError` for one that it lacks, as a
        mistyped "neutral" would otherwise count as a kind of abuse.
        """
        if label.label is None:
            return label
        # Of several, the first counts. A spreadsheet may have turned 1 into 1.0.
        name = re.split("[|;,]", label.label)[0].strip().removesuffix(".0")
        known = {_spelling(each): each for each in self.categories}
        if not (found := known.get(_spelling(name))):
            if name == self.harmless or HARMLESS.fullmatch(name):
                found = NEUTRAL
            elif _ABUSIVE.fullmatch(name):
                found = OFFENSIVE
            else:
                names = ", ".join(dict.fromkeys([NEUTRAL, OFFENSIVE, *self.categories]))
                raise InputError(f"there is no label {name[:40]!r}; use one of {names}")
        return label.model_copy(update={"label": found})

    def probabilities(self, logits: Floats) -> Floats:
        if self.exclusive:
            totals = np.logaddexp.reduce(logits, axis=1, keepdims=True)
        else:
            totals = np.logaddexp(np.float32(0), logits)
        return np.asarray(np.exp(logits - totals))

    def logits(self, probabilities: Floats) -> Floats:
        """The inverse of `probabilities`, kept finite."""
        clipped = probabilities.clip(_TINY, 1 - _TINY)
        return np.asarray(np.log(clipped if self.exclusive else clipped / (1 - clipped)))

    def abuse_from(self, logits: Floats) -> Floats:
        return self.abuse(self.probabilities(logits))

    def abuse(self, probabilities: Floats) -> Floats:
        """The probability of abuse of any kind. It reads targets in the same way."""
        return 1 - probabilities[:, 0] if self.exclusive else probabilities[:, 0]


def _spelling(name: str) -> str:
    return re.sub("[ -]", "_", name.lower())
