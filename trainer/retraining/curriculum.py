"""What an update is fitted on: people's labels, and other texts on which nothing should change.

The current model is the teacher of those others. They keep it from forgetting, and from taking
the labels' share of abuse for the feed's.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from elek.models.labels import Floats, Labels
from elek.models.moderator import Moderator
from elek.models.windows import cut
from elek.trainer.corpora import catalogue
from elek.trainer.dataset import ABUSE, Row
from elek.trainer.retraining.snapshot import Example

LABELLED, FRAMED, REPLAYED = "labels", "frames", "replay"

_OTHER_LANGUAGES = 2000
# A longer text does not say where its abuse is.
_MOST_WINDOWS = 4
_MOST_BALANCING = 3
# In an epoch: how often one new label may be drawn, and how many draws new and old labels get.
_REPEATS, _NEW_DRAWS, _OLD_DRAWS = 8, 750, 1100


def _windows(text: str, model: Moderator) -> list[str]:
    read = model.bundle.manifest.preparation.apply(text)
    return [read[start:end] for start, end in cut(read, model.ensemble.window)]


def labelled(examples: Sequence[Example], scores: Floats, model: Moderator) -> list[Row]:
    """Weighted so that new labels outweigh old ones, and abusive and fine weigh alike.

    `scores` has the current model's probabilities for each.
    """
    labels, rows = model.policy.labels, []
    counts = Counter((each.new, each.abusive) for each in examples)
    for example, found in zip(examples, scores, strict=True):
        alike, unlike = (
            counts[example.new, side] for side in (example.abusive, not example.abusive)
        )
        draws = (
            min(_NEW_DRAWS / (alike + unlike), _REPEATS)
            if example.new
            else min(_OLD_DRAWS / (alike + unlike), 1)
        )
        balance = min((alike + unlike) / (2 * alike), _MOST_BALANCING) if unlike else 1
        known, windows = _known(example, found, labels), _windows(example.text, model)
        if example.abusive and len(windows) > 1:
            whole = model.bundle.manifest.preparation.apply(example.text)
            windows = [whole] * (len(windows) <= _MOST_WINDOWS)
        rows += [
            Row(text, known, "train", draws * balance / len(windows), LABELLED, example.language)
            for text in windows
        ]
    return rows


def _known(example: Example, found: Floats, labels: Labels) -> dict[str, float]:
    if not example.abusive:
        return dict.fromkeys((ABUSE, *labels.categories), 0)
    if example.label in labels.categories:
        others = dict.fromkeys(labels.categories if labels.exclusive else (), 0)
        return {ABUSE: 1, **others, example.label: 1}
    if not labels.exclusive:
        return {ABUSE: 1}
    # A single-label model must name a class, so it keeps its own leaning among them.
    leaning = (found[1:] + 1e-6) / (found[1:] + 1e-6).sum()
    return {ABUSE: 1, **dict(zip(labels.categories, leaning.tolist(), strict=True))}


def bundled(model: Moderator, labelled: Sequence[Row], chance: random.Random) -> list[str]:
    """The package's model-written examples, without their labels: all those in the language that
    is being taught, which is where the model drifts, and some of the others.
    """
    weights: dict[str, float] = defaultdict(float)
    for row in labelled:
        weights[row.language] += row.weight
    main, rows = max(weights, key=weights.__getitem__), catalogue.written()
    others = chance.sample([row.text for row in rows if row.language != main], _OTHER_LANGUAGES)
    return first_windows([*(row.text for row in rows if row.language == main), *others], model)


def first_windows(texts: Iterable[str], model: Moderator) -> list[str]:
    return list(dict.fromkeys(_windows(text, model)[0] for text in texts))


def taught(texts: Sequence[str], found: Floats, labels: Labels, draws: int = 0) -> list[Row]:
    """Rows whose targets are a teacher's probabilities. With `draws` for an epoch, those that it
    is unsure of are drawn most, as that is where a small drift changes a decision.
    """
    table = found.astype(float)
    # Strictly inside, which is how the loss tells a teacher's row from a label.
    table[:, 0] = abuse = labels.abuse(found).clip(1e-7, 1 - 1e-7)
    unsure = 0.08 + abuse * (1 - abuse)
    weights = (draws * unsure / unsure.sum()).clip(max=1) if draws else np.ones(len(texts))
    names = (ABUSE, *labels.categories)
    return [
        Row(text, dict(zip(names, row, strict=True)), "train", weight, REPLAYED)
        for text, row, weight in zip(texts, table.tolist(), weights.tolist(), strict=True)
    ]
