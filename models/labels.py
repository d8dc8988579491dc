"""What a model's outputs mean."""

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

NEUTRAL = "neutral"
OFFENSIVE = "offensive"

Floats = NDArray[np.float32]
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

    def abuse(self, probabilities: Floats) -> Floats:
        """The probability of abuse of any kind. It reads targets in the same way."""
        return 1 - probabilities[:, 0] if self.exclusive else probabilities[:, 0]
