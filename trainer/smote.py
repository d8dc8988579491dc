"""Wu et al.'s improved SMOTE: drop the texts that lie far from their class's topics, then
oversample. All of it sees the training side only; dev rows only measure the sweep.
"""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import KMeans
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import precision_recall_fscore_support, silhouette_score
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.svm import LinearSVC

from elek.core.errors import InputError
from elek.core.extras import optional
from elek.models.labels import Labels
from elek.trainer.dataset import Row, targets
from elek.trainer.features import Vocabulary
from elek.trainer.journal import Table
from elek.trainer.memo import remembered
from elek.trainer.recipes import Sampling
from elek.trainer.run import Run

Classes = NDArray[np.intp]

_TOPIC_COUNTS = range(2, 11)
_THRESHOLDS = [step / 10 for step in range(10)]
_TOPIC_VOCABULARY = 5000
_SILHOUETTE_ROWS = 3000
_WORDS_SHOWN = 8
_NEIGHBOURS = 5
# The filter leaves a class at least this many texts, or SMOTE would have no neighbours.
_FEWEST_KEPT = 2 * _NEIGHBOURS

log = logging.getLogger(__name__)


def classes_of(rows: Sequence[Row], labels: Labels) -> Classes:
    if not labels.exclusive:
        raise InputError(
            "SMOTE and the grid search need one label a row, and some rows have several: "
            "add ,smote=none,search_rows=none to the recipe"
        )
    return np.asarray(targets(rows, labels).argmax(axis=1))


def sampler(classes: Classes, seed: int) -> Any:
    """SMOTE that grows every class to the size of the largest."""
    neighbours = min(_NEIGHBOURS, min(Counter(classes).values()) - 1)
    smote = optional("imblearn.over_sampling", "research").SMOTE
    return smote(k_neighbors=neighbours, random_state=seed)


@dataclass(frozen=True)
class Topics:
    silhouettes: dict[int, float]
    """By the number of k-means clusters."""
    words: list[list[str]]
    """By class and topic, its heaviest words."""
    similarities: NDArray[np.float64]
    """For each text, the cosine of its mix of topics and its class's mean mix."""

    def kept(self, classes: Classes, threshold: float) -> NDArray[np.bool_]:
        kept = self.similarities > threshold
        for name in np.unique(classes):
            own = np.flatnonzero(classes == name)
            kept[own[np.argsort(-self.similarities[own], kind="stable")[:_FEWEST_KEPT]]] = True
        return kept


@remembered(2)
def find_topics(texts: Sequence[str], classes: Classes, seed: int) -> Topics:
    log.info("choosing the number of topics, and fitting LDA to each class")
    vectoriser = TfidfVectorizer(token_pattern="[^ ,]+", max_features=_TOPIC_VOCABULARY)
    matrix, terms = vectoriser.fit_transform(texts), vectoriser.get_feature_names_out()
    silhouettes = {
        count: float(
            silhouette_score(
                matrix,
                KMeans(count, random_state=seed).fit_predict(matrix),
                sample_size=_SILHOUETTE_ROWS,
                random_state=seed,
            )
        )
        for count in _TOPIC_COUNTS
        if count < len(set(texts))
    }
    best = max(silhouettes, key=silhouettes.__getitem__, default=2)
    words, similarities = [], np.zeros(len(texts))
    for name in np.unique(classes):
        own = classes == name
        lda = LatentDirichletAllocation(best, random_state=seed)
        mixes = lda.fit_transform(matrix[own])
        similarities[own] = cosine_similarity(mixes, mixes.mean(axis=0, keepdims=True))[:, 0]
        shares = lda.components_ / lda.components_.sum(axis=1, keepdims=True)
        words.append(
            [
                " + ".join(f"{row[at]:.3f} × {terms[at]}" for at in (-row).argsort()[:_WORDS_SHOWN])
                for row in shares
            ]
        )
    return Topics(silhouettes, words, similarities)


def filtered(
    rows: Sequence[Row], vocabulary: Vocabulary, recipe: Sampling, run: Run
) -> Sequence[Row]:
    """The rows that stay. The journal gets the silhouettes, the topics and the sweep."""
    if recipe.smote != "topics":
        return rows
    labels, seed, texts = run.data.labels, run.recipe.seed, [row.text for row in rows]
    classes = classes_of(rows, labels)
    topics = find_topics(texts, classes, seed)
    dev = vocabulary.matrix([row.text for row in run.data.dev]), classes_of(run.data.dev, labels)
    run.journal.tables += [
        Table(
            title="Number of topics",
            note=f"k-means on the training texts; the best is {len(topics.words[0])}.",
            header=["Clusters", "Silhouette"],
            rows=[list(pair) for pair in topics.silhouettes.items()],
        ),
        Table(
            title="Topic words",
            note="LDA on the training texts of each class.",
            header=["Class", "Topic", "Words"],
            rows=[
                [name, number, words]
                for name, each in zip(labels.names, topics.words, strict=True)
                for number, words in enumerate(each, 1)
            ],
        ),
        Table(
            title="Similarity threshold",
            note="A linear SVM after filtering and SMOTE, as macro means on dev rows. "
            f"The recipe uses {recipe.similarity}.",
            header=["Threshold", "Rows kept", "Precision", "Recall", "F1"],
            rows=_sweep(topics, vocabulary.matrix(texts), classes, *dev, seed),
        ),
    ]
    kept = topics.kept(classes, recipe.similarity)
    return [row for row, keep in zip(rows, kept, strict=True) if keep]


@remembered(2)
def _sweep(
    topics: Topics, matrix: Any, classes: Classes, dev: Any, expected: Classes, seed: int
) -> list[list[str | int | float]]:
    table = []
    for threshold in _THRESHOLDS:
        kept = topics.kept(classes, threshold)
        balanced = sampler(classes[kept], seed).fit_resample(matrix[kept], classes[kept])
        found = LinearSVC(random_state=seed).fit(*balanced).predict(dev)
        *means, _ = precision_recall_fscore_support(
            expected, found, average="macro", zero_division=0
        )
        table.append([threshold, int(kept.sum()), *means])
    return table


def oversampled(
    rows: Sequence[Row], vocabulary: Vocabulary, recipe: Sampling, run: Run
) -> tuple[Any, NDArray[np.float32]]:
    """The rows' features and targets, with synthetic ones after them if the recipe asks."""
    labels = run.data.labels
    matrix = vocabulary.matrix([row.text for row in rows])
    if recipe.smote == "none":
        return matrix, targets(rows, labels)
    classes = classes_of(rows, labels)
    matrix, grown = sampler(classes, run.recipe.seed).fit_resample(matrix, classes)
    stages = classes_of(run.data.train, labels), classes, grown
    run.journal.tables.append(
        Table(
            title="Oversampling",
            note="Training rows at each stage.",
            header=["Class", "At first", "After filtering", "After SMOTE"],
            rows=[
                [name, *(int((stage == at).sum()) for stage in stages)]
                for at, name in enumerate(labels.names)
            ],
        )
    )
    return matrix.sorted_indices(), np.eye(labels.outputs, dtype=np.float32)[grown]
