"""What retraining teaches the default model, and what it costs on the public test splits.

    python benchmarks/learning.py CORPORA [teach] [varied] [poison]

The corpora only measure. Each cycle is the real `elek label` and `elek retrain`.
"""

import csv
import os
import random
import subprocess
import sys
import tempfile
import time
import tomllib
from collections import defaultdict
from contextlib import contextmanager
from itertools import product, zip_longest
from pathlib import Path

from sklearn.metrics import roc_auc_score

from elek import Moderator
from elek.core.settings import Settings
from elek.models.registry import Registry
from elek.trainer.corpora import catalogue
from elek.trainer.dataset import ABUSE

PARTS = tomllib.loads(Path(__file__).with_name("learning.toml").read_text(encoding="utf-8"))
VARIED = Path(__file__).with_name("lessons.tsv")
LANGUAGES = ("en", "ru", "zh", "kk")
# The same rows are scored before and after, so a sample of a large set shows a change as well.
MOST_ROWS = 2000


def sentences(parts, word="", *, unseen=False, count=None):
    prefix = "unseen_" * unseen
    every = [
        h.format(word) + t for h, t in product(parts[f"{prefix}heads"], parts[f"{prefix}tails"])
    ]
    return random.Random(word).sample(every, count) if count else every


def lesson(language, word):
    """200 labels."""
    uses = {"coded": "discrimination", "literal": "neutral"}
    return [
        (text, label)
        for use, label in uses.items()
        for text in sentences(PARTS[language][use], word, count=100)
    ]


def flagged(model, texts):
    return sum(verdict.flagged for verdict in model.score(texts)) / len(texts)


def effect(model, language, word):
    """Flagged shares of unseen sentences: coded, literal, and coded ones with an ordinary word."""
    own = PARTS[language]
    others = [t for each in own["ordinary"] for t in sentences(own["coded"], each, unseen=True)]
    uses = (sentences(own[use], word, unseen=True) for use in ("coded", "literal"))
    return [flagged(model, texts) for texts in (*uses, others)]


def cycle(labels, reviewer):
    path = Path(os.environ["ELEK_HOME"], "labels.csv")
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("text", "label"), *labels])
    elek = [sys.executable, "-m", "elek"]
    subprocess.run([*elek, "label", path, "--reviewer", reviewer], check=True, capture_output=True)
    began = time.monotonic()
    subprocess.run([*elek, "retrain"], check=True, capture_output=True)
    version = Registry(Settings.load()).versions()[-1]
    loss = version.comparison.held_out["all"]
    outcome = "; ".join(version.refusals) or "promoted"
    took = time.monotonic() - began
    print(
        f"{version.name}: {took:.0f} s, log-loss {loss.before:.2f} to {loss.after:.2f}, {outcome}"
    )
    return Moderator.load()


def aucs(model, sets):
    return {
        name: roc_auc_score(
            [row.known[ABUSE] for row in rows],
            [verdict.score or 0 for verdict in model.score(row.text for row in rows)],
        )
        for name, rows in sets.items()
    }


def mixed_sets(corpora, split):
    sets = {}
    for row in catalogue.read(corpora):
        if row.split == split and ABUSE in row.known and not row.corpus.endswith("written"):
            sets.setdefault(row.corpus, []).append(row)
    return {
        name: random.Random(0).sample(rows, min(len(rows), MOST_ROWS))
        for name, rows in sets.items()
        if len({row.known[ABUSE] for row in rows}) == 2
    }


def poison_and_correct(corpora):
    print("Poison, from the dev rows of one corpus with their labels flipped:")
    rows = mixed_sets(corpora, "dev")["ru_russe_detox"][:200]
    cycle([(row.text, "neutral" if row.known[ABUSE] else "offensive") for row in rows], "vandal")

    print("Correcting a false alarm, after that:")
    unseen = sentences(PARTS["alarm"], unseen=True)
    before = flagged(Moderator.load(), unseen)
    model = cycle([(text, "neutral") for text in sentences(PARTS["alarm"], count=60)], "teacher")
    print(f"  paraphrases flagged: {before:.2f} to {flagged(model, unseen):.2f}")


def teach(corpora):
    sets, model = mixed_sets(corpora, "test"), Moderator.load()
    first, shipped = aucs(model, sets), model

    def show_cost():
        changes = (f"{name} {auc - first[name]:+.4f}" for name, auc in aucs(model, sets).items())
        print("  AUC:", ", ".join(changes))

    def show_word(language, word):
        pairs = zip(effect(shipped, language, word), effect(model, language, word), strict=True)
        coded, literal, frame = (f"{before:.2f} to {after:.2f}" for before, after in pairs)
        print(f"  {word}: coded {coded}, literal {literal}, with an ordinary word {frame}")

    by_language = [[(code, word) for word in PARTS[code]["words"]] for code in LANGUAGES]
    words = [each for turn in zip_longest(*by_language) for each in turn if each]
    for number, (language, word) in enumerate(words):
        model = cycle(lesson(language, word), "teacher")
        show_word(language, word)
        if number == 0:
            show_cost()
    print("After all ten:")
    for each in words:
        show_word(*each)
    show_cost()


def varied(_):
    """Lessons in which no two sentences share a pattern. Each starts from the shipped model."""
    lessons = defaultdict(lambda: defaultdict(list))
    with VARIED.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
            lessons[row["lesson"]][row["part"]].append((row["text"], row["label"]))
    for name, parts in lessons.items():
        with fresh_home():
            models = Moderator.load(), cycle(parts["taught"], "teacher")
            for label in ("offensive", "neutral"):
                texts = [text for text, own in parts["unseen"] if own == label]
                before, after = (flagged(model, texts) for model in models)
                print(f"  {name}, {label}: {before:.2f} to {after:.2f}")


@contextmanager
def fresh_home():
    with tempfile.TemporaryDirectory() as home:
        os.environ["ELEK_HOME"] = home
        yield


TRIALS = {"teach": teach, "varied": varied, "poison": poison_and_correct}

if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)
    for trial in sys.argv[2:] or TRIALS:
        with fresh_home():
            TRIALS[trial](Path(sys.argv[1]).resolve())
