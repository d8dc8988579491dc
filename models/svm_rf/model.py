"""A linear SVM and a random forest for each output, and the combination of the two."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from elek.models.blend import Blend
from elek.models.jit import kernel
from elek.models.labels import Floats, Labels
from elek.models.svm_rf.features import NO_SOUNDS, Grams, Ints, Sounds, Sparse, weigh
from elek.models.windows import Windows, fits, worst

# Their features take forty times the room of the texts.
_TEXTS_AT_ONCE = 256


@dataclass(frozen=True)
class SvmRfArrays:
    """The whole fitted model. A bundle stores these under their field names."""

    longest_gram: Ints
    idf: NDArray[np.float16]
    """One entry a hash bucket; 0 for those too rare in training to be used."""
    svm_weights: NDArray[np.int8]
    """Buckets by outputs."""
    svm_scales: Floats
    svm_biases: Floats
    forest_buckets: Ints
    """The buckets that the trees test."""
    forest_roots: Ints
    """Outputs by trees: the first node of each."""
    forest_nodes: Ints
    """For each node: its place in `forest_buckets` (-1 for a leaf), and its right child.

    The left child is the next node. A text lacks most n-grams, so a walk mostly goes left, and
    reads memory in order.
    """
    forest_values: Floats
    """For each node: its threshold, or a leaf's share of positive rows."""
    svm_blend: Floats
    forest_blend: Floats
    shares: Floats
    """The softmax of the SVM's and the forest's validation accuracy, for each output."""
    shortest_gram: Ints = field(default_factory=lambda: np.ones(1, np.int32))
    of_words: Ints = field(default_factory=lambda: np.zeros(1, np.int32))
    stacked: Ints = field(default_factory=lambda: np.zeros(1, np.int32))
    """1 if the two blends' log-odds are added, and `shares` is not used."""
    taught_buckets: Ints = field(default_factory=lambda: np.zeros(0, np.int32))
    taught_weights: Floats = field(default_factory=lambda: np.zeros((0, 0), np.float32))
    """Those buckets by outputs: the linear term that retraining adds to the combined log-odds."""
    sounds: Sounds = field(default_factory=NO_SOUNDS.copy)
    piece: Ints = field(default_factory=lambda: np.zeros(1, np.int32))
    """If not 0, a text's log-odds are the mean of its own and those of its worst piece this wide.
    TF-IDF would otherwise thin a short insult out in a long window.
    """

    @property
    def grams(self) -> Grams:
        lengths = int(self.shortest_gram[0]), int(self.longest_gram[0])
        return Grams(bool(self.of_words[0]), *lengths, len(self.idf).bit_length() - 1, self.sounds)

    def consistent(self, outputs: int) -> bool:
        """Whether every index stays inside its array. The kernels do not check."""
        nodes, buckets = self.forest_nodes, len(self.idf)
        inner = np.flatnonzero(nodes[:, 0] >= 0)
        return bool(
            buckets.bit_count() == 1
            and 0 < self.grams.shortest <= self.grams.longest <= 16
            and (self.piece[0] == 0 or self.piece[0] >= 48)
            and self.svm_weights.shape == (buckets, outputs)
            and len(self.forest_roots) == outputs
            and self.taught_weights.size == len(self.taught_buckets) * outputs
            and ((self.taught_buckets >= 0) & (self.taught_buckets < buckets)).all()
            and nodes.shape == (len(self.forest_values), 2)
            and ((self.forest_buckets >= 0) & (self.forest_buckets < buckets)).all()
            and ((self.forest_roots >= 0) & (self.forest_roots < len(nodes))).all()
            and (nodes[:, 0] < len(self.forest_buckets)).all()
            and ((nodes[inner, 1] > inner) & (nodes[inner, 1] < len(nodes))).all()
        )


@dataclass(frozen=True)
class SvmRf:
    arrays: SvmRfArrays
    labels: Labels

    @cached_property
    def _idf(self) -> Floats:
        return self.arrays.idf.astype(np.float32)

    def _places(self, used: Ints) -> Ints:
        """For each bucket, its place among those used. All others share one spare place."""
        places = np.full(len(self._idf), len(used), dtype=np.int32)
        places[used] = np.arange(len(used))
        return places

    @cached_property
    def _slots(self) -> Ints:
        return self._places(self.arrays.forest_buckets)

    @cached_property
    def _taught(self) -> tuple[Ints, Floats]:
        weights = np.pad(self.arrays.taught_weights, ((0, 1), (0, 0)))
        return self._places(self.arrays.taught_buckets), weights

    def features(self, texts: Sequence[str]) -> Sparse:
        features = self.arrays.grams.counts(texts)
        weigh(*features, self._idf)
        return features

    def parts(self, texts: Sequence[str]) -> tuple[Floats, Floats]:
        """The SVM's margins and the forest's mean votes, before calibration."""
        margins, votes = zip(*(self._parts(self.features(few)) for few in _few(texts)), strict=True)
        return np.concatenate(margins), np.concatenate(votes)

    def _parts(self, features: Sparse) -> tuple[Floats, Floats]:
        model = self.arrays
        margins = _multiply(*features, model.svm_weights) * model.svm_scales + model.svm_biases
        forest = model.forest_roots, model.forest_nodes, model.forest_values
        return margins, _vote(*features, self._slots, len(model.forest_buckets), *forest)

    def logits(self, texts: Sequence[str]) -> Floats:
        """One row a normalised window."""
        return np.concatenate([self._logits(few) for few in _few(texts)])

    def evidence(self, words: Sequence[str]) -> Floats:
        """How far each word's n-grams push the linear terms towards abuse, in no unit."""
        model, (values, columns, bounds) = self.arrays, self.arrays.grams.counts(words)
        values = values * self._idf[columns]
        pushes = _multiply(values, columns, bounds, model.svm_weights)
        pushes *= model.svm_scales * model.svm_blend[0]
        if len(model.taught_buckets):
            places, weights = self._taught
            pushes += _multiply(values, places[columns], bounds, weights)
        return np.asarray(-pushes[:, 0] if self.labels.exclusive else pushes[:, 0])

    def _logits(self, texts: Sequence[str]) -> Floats:
        model, features = self.arrays, self.features(texts)
        logits, piece = self._combined(features), int(model.piece[0])
        if piece and (long := [at for at, text in enumerate(texts) if not fits(text, piece)]):
            pieces = Windows.over([texts[at] for at in long], piece)
            found = self._combined(self.features(pieces.texts))
            abuse = self.labels.abuse_from(found)
            logits[long] = (logits[long] + found[worst(abuse, pieces.firsts)]) / 2
        if len(model.taught_buckets):
            places, weights = self._taught
            logits += _multiply(features.values, places[features.columns], features.bounds, weights)
        return logits

    def _combined(self, features: Sparse) -> Floats:
        model, labels = self.arrays, self.labels
        margins, votes = self._parts(features)
        svm, forest = Blend(model.svm_blend)(margins), Blend(model.forest_blend)(vote_logits(votes))
        if model.stacked[0]:
            return labels.logits(labels.probabilities(svm + forest))
        parts = np.stack([labels.probabilities(svm), labels.probabilities(forest)])
        return labels.logits((model.shares[:, None] * parts).sum(axis=0))


def _few(texts: Sequence[str]) -> Iterator[Sequence[str]]:
    return (texts[at : at + _TEXTS_AT_ONCE] for at in range(0, max(len(texts), 1), _TEXTS_AT_ONCE))


def vote_logits(votes: Floats) -> Floats:
    """Log-odds of a forest's votes, smoothed because they reach 0 and 1."""
    return np.log((votes + np.float32(1e-3)) / (1 - votes + np.float32(1e-3)))


@kernel
def _multiply(
    values: Floats, columns: Ints, bounds: NDArray[np.int64], weights: NDArray[np.int8] | Floats
) -> Floats:
    sums = np.zeros((len(bounds) - 1, weights.shape[1]), np.float32)
    for row in range(len(sums)):
        for at in range(bounds[row], bounds[row + 1]):
            for output in range(weights.shape[1]):
                sums[row, output] += values[at] * weights[columns[at], output]
    return sums


@kernel
def _vote(
    values: Floats,
    columns: Ints,
    bounds: NDArray[np.int64],
    slots: Ints,
    used: int,
    roots: Ints,
    nodes: Ints,
    node_values: Floats,
) -> Floats:
    votes = np.zeros((len(bounds) - 1, len(roots)), np.float32)
    dense = np.zeros(used + 1, np.float32)
    for row in range(len(votes)):
        for at in range(bounds[row], bounds[row + 1]):
            dense[slots[columns[at]]] = values[at]
        for output in range(len(roots)):
            for root in roots[output]:
                node = np.int64(root)
                while nodes[node, 0] >= 0:
                    # A loop of its own compiles to a predicted branch, not a chain of loads.
                    while nodes[node, 0] >= 0 and dense[nodes[node, 0]] <= node_values[node]:
                        node += 1
                    if nodes[node, 0] >= 0:
                        node = nodes[node, 1]
                votes[row, output] += node_values[node] / roots.shape[1]
        for at in range(bounds[row], bounds[row + 1]):
            dense[slots[columns[at]]] = 0
    return votes
