"""Calibration: a weighted sum of models' logits, fitted on rows that they were not trained on."""

from dataclasses import dataclass

import numpy as np

from elek.models.labels import Floats


@dataclass(frozen=True)
class Blend:
    """`table` has a column an output: a row of weights for each input, then a row of biases."""

    table: Floats

    def __call__(self, *logits: Floats) -> Floats:
        blended: Floats = (np.stack(logits) * self.table[:-1, None]).sum(axis=0) + self.table[-1]
        return blended
