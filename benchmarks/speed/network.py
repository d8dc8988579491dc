"""BERT+LSTM and the whole scorer beside their peers."""

import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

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
ROUNDS = 3
AVX2 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+fma", "ELEK_DEVICE": "cpu"}
AVX2 |= {"ATEN_CPU_CAPABILITY": "avx2", "ONEDNN_MAX_CPU_ISA": "AVX2"}
AVX2 |= {"MKL_ENABLE_INSTRUCTIONS": "AVX2"}
TIMED = """
import json, time, elek
texts = json.load(open("texts.json"))
for precision in ("auto", "fp32"):
    moderator = elek.Moderator.load(cascade=False, precision=precision)
    moderator.score(texts[:200])
    began = time.perf_counter()
    moderator.score(texts[200:])
    print(len(texts[200:]) / (time.perf_counter() - began))
"""


def _peers(bundle):
    if torch.cuda.is_available():
        return [
            peer(bundle, "cuda", torch.half, compiled=compiled)
            for peer in (encoders.in_transformers, encoders.SentencePeer)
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

    def race(what, moderator, kind, count, batch):
        """In turns, as a machine's speed wanders. The round with the middle ratio counts."""

        def theirs(peer, texts):
            starts = range(0, len(texts), batch)
            calls = [_windows(texts[at : at + batch], both).texts for at in starts]
            return speed(lambda call: peer.states(call[0]), calls, 1) * len(texts) / len(calls)

        trial = inputs.draw(kind, max(count // 8, min(batch, 32)))
        peer = max(peers, key=lambda peer: theirs(peer, trial))
        rounds = [
            Row(
                what,
                speed(moderator.score, texts, batch),
                peer=peer.name,
                theirs=theirs(peer, texts),
            )
            for texts in (inputs.draw(kind, count) for _ in range(ROUNDS))
        ]
        return sorted(rounds, key=lambda row: row.elek / row.theirs)[ROUNDS // 2]

    for kind, counts in COUNTS.items():
        for count, batch in zip(counts, (1, 32, counts[-1]), strict=True):
            yield race(f"BERT+LSTM, {kind}, calls of {batch:,}", both, kind, count, batch)
    yield race("BERT+LSTM, half abuse", both, "heated", 2000, 2000)
    yield race("Default scorer, feed", cascade, "feed", 4000, 4000)

    texts = inputs.draw("feed", 4000)
    whole = speed(cascade.score, texts)
    detoxify = Detoxify()
    detoxify.predict(texts[:2])
    theirs = speed(detoxify.predict, texts[:96], 32)
    yield Row("Default scorer, feed", whole, peer="Detoxify", theirs=theirs)


def with_avx2(inputs, _):
    """In a process whose instruction sets are capped, for elek's kernels and for torch."""
    Path("texts.json").write_text(json.dumps(inputs.draw("feed", 1000)))
    environment = os.environ | AVX2 | {"NUMBA_CACHE_DIR": str(Path("kernels").resolve())}
    said = subprocess.check_output([sys.executable, "-c", TIMED], env=environment)
    fast, plain = map(float, said.split())
    yield Row("BERT+LSTM, feed, AVX2 only", fast, peer="elek in fp32", theirs=plain)
