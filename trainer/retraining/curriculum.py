"""What an update is fitted on: people's labels, and other texts on which nothing should change.

The current model is the teacher of those others. They keep it from forgetting, and from taking
the labels' share of abuse for the feed's.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import regex

from elek.models.labels import Floats, Labels
from elek.models.moderator import Moderator
from elek.models.windows import cut
from elek.trainer.corpora import catalogue
from elek.trainer.dataset import ABUSE, Row
from elek.trainer.retraining.snapshot import Example

LABELLED, REPLAYED = "labels", "replay"

_OTHER_LANGUAGES = 2000
# A longer text does not say where its abuse is.
_MOST_WINDOWS = 4
_MOST_BALANCING = 3
# In an epoch: how often one new label may be drawn, and how many draws new and old labels get.
_REPEATS, _NEW_DRAWS, _OLD_DRAWS = 8, 750, 1100

# A word by its first letters, as Russian and Kazakh inflect; in Chinese, a pair of characters.
_STEM = regex.compile(r"(?V1)(?=(\p{Han}{2}))\p{Han}|\b([\w--\p{Han}]{3,5})\w*")
_PIECE = regex.compile(r"(?V1)[ ,]*(?:\p{Han}|[^ ,\p{Han}]+)|[ ,]+")
_EXCERPTS, _LEAST_AROUND = 3, 1
_KEY_SHARE, _KEY_TEXTS, _KEY_ELSEWHERE = 0.3, 8, 0.01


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


def _stems(text: str) -> Iterator[str]:
    return (han or word for han, word in _STEM.findall(text))


def telling_words(missed: Sequence[str], ordinary: Sequence[str]) -> regex.Pattern[str] | None:
    """Those that much of the missed abuse shares, and other texts rarely have: a coded word."""
    inside, outside = (
        Counter(stem for text in texts for stem in set(_stems(text)))
        for texts in (missed, ordinary)
    )
    keys = [
        stem
        for stem, count in inside.items()
        if count >= max(_KEY_TEXTS, _KEY_SHARE * len(missed))
        and outside[stem] <= _KEY_ELSEWHERE * len(ordinary)
    ]
    return regex.compile(r"(?V1)\L<keys>[\w--\p{Han}]*", keys=keys) if keys else None


def with_excerpts(
    rows: Sequence[Row], telling: regex.Pattern[str], chance: random.Random
) -> list[Row]:
    """Each row that has a telling word shares its weight with excerpts around that word, so that
    the word's use is learnt and not whatever else the labelled posts happen to say.
    """
    varied = []
    for row in rows:
        if not (found := telling.search(row.text)):
            varied.append(row)
            continue
        before, after = (
            _PIECE.findall(part) for part in (row.text[: found.start()], row.text[found.end() :])
        )
        texts = [row.text]
        for _ in range(_EXCERPTS):
            start = chance.randint(0, max(len(before) - _LEAST_AROUND, 0) // 2)
            end = chance.randint(min(len(after), _LEAST_AROUND), len(after))
            texts.append("".join([*before[start:], found[0], *after[:end]]).strip(" ,"))
        varied += [replace(row, text=text, weight=row.weight / len(texts)) for text in texts]
    return varied


def twins(
    texts: Sequence[str],
    telling: regex.Pattern[str],
    ordinary: Sequence[str],
    chance: random.Random,
) -> list[str]:
    """With their telling words swapped for others. Replayed, they keep the sentences that a coded
    word stood in from being taken for abuse.
    """
    words: dict[int, list[str]] = {}
    for match in (each for text in ordinary for each in _STEM.finditer(text)):
        word = match[1] or match[0]
        if len(word) > 4 or match[1]:
            words.setdefault(_script(word), []).append(word)

    def other(match: regex.Match[str]) -> str:
        return chance.choice(words.get(_script(match[0]), [""]))

    return sorted({telling.sub(other, text) for text in texts} - set(texts))


def _script(word: str) -> int:
    """Latin, Cyrillic and Han take one, two and three bytes a letter."""
    return len(word[0].encode())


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
