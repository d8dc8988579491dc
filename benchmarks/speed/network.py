"""BERT+LSTM and the whole scorer beside their peers."""

from dataclasses import replace

import numpy as np
import torch

from benchmarks.speed import encoders
from benchmarks.speed.timing import Row, speed
from elek import Moderator
from elek.models.ensemble import BERT_LSTM
from elek.models.normalise import normalise
from elek.models.windows import Windows
from elek.trainer.corpora.detoxify import Detoxify

# For each kind of text, how many are timed in calls of 1, of 32, and in one call.
COUNTS = {"chat": (300, 1600, 10_000), "comments": (200, 960, 10_000), "long": (24, 64, 256)}


def _peers(bundle):
    if torch.cuda.is_available():
        return [
            encoders.in_transformers(bundle, "cuda", torch.half, compiled=compiled)
            for compiled in (False, True)
        ]
    return [
        encoders.in_onnx_runtime(bundle),
        encoders.in_transformers(bundle, "cpu", torch.bfloat16),
    ]


def _windows(texts, moderator):
    return Windows.over([normalise(text) for text in texts], moderator.ensemble.window)


def _agreement(model, moderator, peers, texts):
    """Final scores, with only the network swapped."""
    reference = Moderator.load(model, cascade=False, device="cpu", precision="fp32").ensemble
    scorers = [(p.name, {**reference.scorers, BERT_LSTM: p}) for p in peers]
    ensembles = {"elek": moderator.ensemble} | {
        n: replace(reference, scorers=s) for n, s in scorers
    }
    prepared, threshold = [normalise(text) for text in texts], moderator.policy.threshold
    expected = np.array([reading.score for reading in reference.read(prepared)])
    for name, ensemble in ensembles.items():
        found = np.array([reading.score for reading in ensemble.read(prepared)])
        same = ((found >= threshold) == (expected >= threshold)).mean()
        miss = float(np.abs(found - expected).max())
        assert name != "elek" or (miss <= 0.02 and same >= 0.995), (miss, same)
        assert same >= 0.9, f"{name} is not running the same model"
        yield Row(f"Largest difference from fp32: {name}", miss, "", note=f"{same:.2%} same flags")


def rows(inputs, model):
    both, cascade = Moderator.load(model, cascade=False), Moderator.load(model)
    peers = _peers(both.bundle)
    for peer in peers:
        peer.tune(_windows(inputs.draw("feed", 300), both).texts)
    yield from _agreement(model, both, peers, inputs.draw("heated", 1500))
    cascade.score(inputs.draw("feed", 64))

    def fastest(texts, batch):
        calls = [_windows(texts[at : at + batch], both).texts for at in range(0, len(texts), batch)]
        each = {p.name: speed(lambda call, p=p: p.states(call[0]), calls, 1) for p in peers}
        name = max(each, key=each.get)
        return {"peer": name, "theirs": each[name] * len(texts) / len(calls)}

    for kind, counts in COUNTS.items():
        for count, batch in zip(counts, (1, 32, counts[-1]), strict=True):
            texts = inputs.draw(kind, count)
            what = f"BERT+LSTM, {kind}, calls of {batch:,}"
            yield Row(what, speed(both.score, texts, batch), **fastest(texts, batch))
    texts = inputs.draw("heated", 2000)
    yield Row("BERT+LSTM, half abuse", speed(both.score, texts), **fastest(texts, len(texts)))

    texts = inputs.draw("feed", 4000)
    whole = speed(cascade.score, texts)
    yield Row("Default scorer, feed", whole, **fastest(texts, len(texts)))
    detoxify = Detoxify()
    detoxify.predict(texts[:2])
    theirs = speed(detoxify.predict, texts[:96], 32)
    yield Row("Default scorer, feed", whole, peer="Detoxify", theirs=theirs)
