"""Calibration: a weighted sum of models' logits, fitted on rows that they were not trained on."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict
from scipy.special import expit, logit

from elek.models.labels import Floats


@dataclass(frozen=True)
class Blend:
    """`table` has a column an output: a row of weights for each input, then a row of biases."""

    table: Floats

    def __call__(self, *logits: Floats) -> Floats:
        first, *others = map(np.multiply, logits, self.table)
        blended: Floats = sum(others, first) + self.table[-1]
        return blended


class Feed(BaseModel):
    """From the probability of abuse in the training mix to that in a feed, where abuse is rare."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    slope: float = 1
    shift: float = 0
    length: float = 0
    """Taken off the log-odds for each doubling of the windows, as each is a chance to be wrong."""

    def __call__(self, abuse: Floats, windows: NDArray[np.float64] | int = 1) -> Floats:
        odds = self.slope * logit(abuse.astype(float)) + self.shift - self.length * np.log2(windows)
        return np.asarray(expit(odds), np.float32)
