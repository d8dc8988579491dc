"""A coded insult is mostly the name of a thing, given to a person.

A few hundred labels are too few to teach that difference. So where they are seen to follow it,
the word is also put into the package's model-written frames for people and for things.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import cycle

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from elek.core.batches import batched
from elek.models.bert_lstm.network import Network
from elek.models.bert_lstm.ops import Ops
from elek.models.bert_lstm.packed import Packed
from elek.models.bundle import Bundle
from elek.models.labels import Floats
from elek.models.loading import read_network
from elek.trainer.corpora.catalogue import EXAMPLES
from elek.trainer.corpora.readers import own_table
from elek.trainer.dataset import ABUSE, Row
from elek.trainer.fit_bert_lstm import encoding
from elek.trainer.retraining.curriculum import FRAMED

_FEWEST_USES = 8
# The AUC with which the labels must follow the frames.
_AGREEMENT = 0.72
_MOSTLY = 0.6
_AT_ONCE, _MOST_TOKENS = 32, 128

Framed = dict[str, bool]
"""Sentences, and whether the noun in each is a person."""


@cache
def _frames(language: str) -> Framed:
    """With `{}` for the noun."""
    rows = own_table(EXAMPLES / "frames.tsv")
    return {text: kind == "person" for own, kind, text in rows if own == language}


def filled(word: str, language: str, bundle: Bundle) -> Framed:
    """The frames with this word in them, as the model reads them. SVM-RF alone gets none."""
    if bundle.manifest.shape is None:
        return {}
    prepare = bundle.manifest.preparation.apply
    return {prepare(frame.replace("{}", word)): kind for frame, kind in _frames(language).items()}


def coded_uses(uses: Sequence[Row], framed: Framed, bundle: Bundle) -> list[Row]:
    """Every frame as a row, if the word is labelled abusive as a person and fine as a thing."""
    abusive = [bool(row.known[ABUSE]) for row in uses]
    if not framed or min(sum(abusive), len(uses) - sum(abusive)) < _FEWEST_USES:
        return []
    if roc_auc_score(abusive, _as_person(uses, framed, bundle)) < _AGREEMENT:
        return []
    # Each takes its categories from a labelled row.
    alike = {
        side: cycle([row for row, own in zip(uses, abusive, strict=True) if own == side])
        for side in (False, True)
    }
    return [_like(next(alike[person]), text) for text, person in framed.items()]


def innocent_uses(uses: Sequence[Row], framed: Framed, bundle: Bundle) -> list[Row]:
    """The frames for things as rows, if the word is mostly a thing where it is labelled fine."""
    fine = [row for row in uses if not row.known[ABUSE]]
    if not (framed and fine) or (_as_person(fine, framed, bundle) < 0).mean() < _MOSTLY:
        return []
    return [_like(fine[0], text) for text, person in framed.items() if not person]


def _like(labelled: Row, text: str) -> Row:
    return replace(labelled, text=text, weight=1, corpus=FRAMED)


def _as_person(uses: Sequence[Row], framed: Framed, bundle: Bundle) -> Floats:
    """For each row, the log-odds that it reads as the frames for a person do."""
    meanings = _meanings([*framed, *(row.text for row in uses)], bundle)
    probe = LogisticRegression(C=0.01, max_iter=500)
    probe.fit(meanings[: len(framed)], list(framed.values()))
    return np.asarray(probe.decision_function(meanings[len(framed) :]))


@torch.no_grad()
def _meanings(texts: Sequence[str], bundle: Bundle) -> Floats:
    """The mean state halfway up the encoder. Higher layers keep little but how abusive it is."""
    arrays, tokenizer = read_network(bundle)
    network = Network.restore(arrays)
    del network.layers[len(network.layers) // 2 + 1 :]
    encode, means = encoding(tokenizer, _MOST_TOKENS), []
    for some in batched(texts, _AT_ONCE):
        batch = Packed.of(encode(some), torch.device("cpu"))
        means.append(batch.padded(network.encode(batch, Ops())).sum(1) / batch.lengths[:, None])
    every: Floats = torch.cat(means).numpy()
    return np.asarray(every / every.std(axis=0).mean())
