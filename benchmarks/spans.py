"""Spans against the words that HateXplain's annotators marked, on its flagged test posts.

python benchmarks/spans.py CORPORA [dev]
"""

import ast
import csv
import sys
from pathlib import Path

import numpy as np
from sklearn.metrics import precision_recall_fscore_support

from elek import Moderator
from elek.trainer.corpora import catalogue


def marked_posts(path):
    """Each post's words, and whether at least half of its rationales mark each."""
    with path.open(encoding="utf-8", newline="") as file:
        for cells in csv.DictReader(file):
            words = ast.literal_eval(cells["post_tokens"])
            marks = [
                each for each in ast.literal_eval(cells["rationales"]) if len(each) == len(words)
            ]
            if marks:
                pairs = zip(words, np.mean(marks, axis=0) >= 0.5, strict=True)
                yield [(word, mark) for word, mark in pairs if word[:1] != "<"]


def main(corpora, side="test"):
    name = {"test": "df_test_processed.csv", "dev": "df_val_processed.csv"}[side]
    posts = list(marked_posts(catalogue.fetch("en_hatexplain_valtest", Path(corpora)) / name))
    verdicts = Moderator.load().score(" ".join(word for word, _ in post) for post in posts)
    truth, found, hits = [], [], []
    for post, verdict in zip(posts, verdicts, strict=True):
        if verdict.flagged:
            ends = np.cumsum([len(word) + 1 for word, _ in post])
            inside = [
                any(
                    span.start < end - 1 and span.end > end - 1 - len(word)
                    for span in verdict.spans
                )
                for (word, _), end in zip(post, ends, strict=True)
            ]
            truth += (marks := [mark for _, mark in post])
            found += inside
            hits.append(np.logical_and(marks, inside).any())
    print(f"{len(hits)} posts; a span holds a marked word in {np.mean(hits):.0%}")
    for title, said in (("spans", found), ("the whole post", [True] * len(truth))):
        figures = precision_recall_fscore_support(truth, said, average="binary")[:3]
        print("{}: precision {:.2f}, recall {:.2f}, F1 {:.2f}".format(title, *figures))


if __name__ == "__main__":
    main(*sys.argv[1:])
