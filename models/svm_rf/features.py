"""TF-IDF over hashed n-grams of characters or words, for training and serving alike."""

import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from elek.models.jit import kernel
from elek.models.labels import Floats
from elek.models.windows import FIRST_WIDE, code_points

Ints = NDArray[np.int32]
Sounds = NDArray[np.uint16]

FIRST_HAN, LAST_HAN = 0x4E00, 0x9FFF
NO_SOUNDS: Sounds = np.zeros(0, np.uint16)
# Syllables are counted as characters past the end of Unicode.
_FIRST_SOUND = 0x110000


class Sparse(NamedTuple):
    """A matrix in compressed rows, in the order that SciPy takes it. Columns are unsorted."""

    values: Floats
    columns: Ints
    bounds: NDArray[np.int64]


class Grams(NamedTuple):
    """Which n-grams are counted. Among characters, a wide one takes two of the `longest` places."""

    words: bool
    shortest: int
    longest: int
    hash_bits: int
    sounds: Sounds = NO_SOUNDS
    """A number for the syllable of each Chinese character. Runs of syllables are counted too, so
    that a word keeps some of its n-grams when it is spelt with homophones.
    """

    def counts(self, texts: Sequence[str]) -> Sparse:
        """A row for each text, with its n-grams in the order in which they first begin."""
        if self.words:
            split = [text.replace(",", " ").split() for text in texts]
            hashes = [zlib.crc32(word.encode()) for words in split for word in words]
            points, lengths = np.array(hashes, np.uint32), [len(words) for words in split]
        else:
            points, lengths = code_points(f" {'  '.join(texts)} "), [len(t) + 2 for t in texts]
        wide = 1 << 32 if self.words else FIRST_WIDE
        return Sparse(*count(points, np.cumsum([0, *lengths]), wide, *self[1:]))


@kernel
def count(
    points: NDArray[np.uint32],
    texts: NDArray[np.int64],
    wide: int,
    shortest: int,
    longest: int,
    hash_bits: int,
    sounds: Sounds,
) -> tuple[Floats, Ints, NDArray[np.int64]]:
    counts = np.empty(len(points) * (longest + 1), np.float32)
    buckets = np.empty(len(counts), np.int32)
    bounds = np.zeros(len(texts), np.int64)
    filled = 0
    for row in range(len(texts) - 1):
        size = 64
        while size < 3 * longest * (texts[row + 1] - texts[row]):
            size *= 2
        # Open addressing: where each bucket met in this text stands in `buckets`.
        places = np.full(size, -1, np.int64)
        for start in range(texts[row], texts[row + 1]):
            for heard in range(1 + (0 <= np.int64(points[start]) - FIRST_HAN < len(sounds))):
                state = np.uint64(0xCBF29CE484222325)
                room = longest
                for at in range(start, texts[row + 1]):
                    point = np.int64(points[at])
                    if room <= 0 or (heard and not 0 <= point - FIRST_HAN < len(sounds)):
                        break
                    room -= 2 if point >= wide else 1
                    point = _FIRST_SOUND + np.int64(sounds[point - FIRST_HAN]) if heard else point
                    state = (state ^ np.uint64(point)) * np.uint64(0x9E3779B97F4A7C15)
                    state ^= state >> np.uint64(29)
                    if at - start + 1 < max(shortest, 2 * heard):
                        continue
                    bucket = np.int64(state >> np.uint64(64 - hash_bits))
                    slot = bucket & (size - 1)
                    while places[slot] >= 0 and buckets[places[slot]] != bucket:
                        slot = (slot + 1) & (size - 1)
                    if places[slot] < 0:
                        places[slot], buckets[filled], counts[filled] = filled, bucket, 0
                        filled += 1
                    counts[places[slot]] += 1
        bounds[row + 1] = filled
    return counts[:filled], buckets[:filled], bounds


@kernel
def weigh(values: Floats, columns: Ints, bounds: NDArray[np.int64], idf: Floats) -> None:
    """Turn counts into sublinear TF-IDF, in place, with rows of unit length."""
    for row in range(len(bounds) - 1):
        squares = 1e-12
        for at in range(bounds[row], bounds[row + 1]):
            values[at] = idf[columns[at]] * (1 if values[at] == 1 else 1 + np.log(values[at]))
            squares += values[at] ** 2
        scale = 1 / np.sqrt(squares)
        for at in range(bounds[row], bounds[row + 1]):
            values[at] *= scale
