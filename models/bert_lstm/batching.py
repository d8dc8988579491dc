"""Batches of token sequences, laid end to end with no padding."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


def token_batches(lengths: Sequence[int], rows: Iterable[int], budget: int) -> Iterator[list[int]]:
    """Group `rows`, longest first, so that a group holds at most `budget` tokens or one row."""
    batch: list[int] = []
    tokens = 0
    for row in sorted(rows, key=lengths.__getitem__, reverse=True):
        if batch and tokens + lengths[row] > budget:
            yield batch
            batch, tokens = [], 0
        batch.append(row)
        tokens += lengths[row]
    if batch:
        yield batch


class Flat(NamedTuple):
    """An id and a position for each token, and a length for each sequence."""

    ids: NDArray[np.int64]
    positions: NDArray[np.int64]
    lengths: NDArray[np.int64]

    @classmethod
    def of(cls, sequences: Sequence[Sequence[int]]) -> "Flat":
        lengths = np.array([len(sequence) for sequence in sequences], dtype=np.int64)
        ids = np.fromiter(chain.from_iterable(sequences), dtype=np.int64)
        return cls(
            ids, np.arange(len(ids)) - np.repeat(lengths.cumsum() - lengths, lengths), lengths
        )

    @property
    def starts(self) -> NDArray[np.int64]:
        return np.asarray(self.lengths.cumsum() - self.lengths)
