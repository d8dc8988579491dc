"""Serving BERT+LSTM: choosing this machine's fast path, and feeding it batches."""

import logging
import os
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from tokenizers import Tokenizer

from elek.core.settings import Device, Precision, cores
from elek.models.bert_lstm import paths
from elek.models.bert_lstm.batching import token_batches
from elek.models.bert_lstm.int8 import Int8Network
from elek.models.bert_lstm.paths import Forward, Path
from elek.models.bert_lstm.stored import Arrays
from elek.models.labels import Floats, Labels

# On a CPU a batch should stay in one core's cache. A GPU wants all that it can get.
_BATCH_TOKENS = {"cpu": 512, "cuda": 32768}
_TOKENISED_AT_ONCE = {"cpu": 512, "cuda": 2048}
# While one waits for the GPU, the other makes the next batch ready.
_GPU_THREADS = 2
# So few windows cannot be dealt out evenly, so threads work on them together.
_FEW, _LARGEST_TEAM = 8, 4
# Seconds without teams, after one has found the cores busy.
_TEAM_REST = 0.1
_PROBES = ("бүгін күн жақсы", "какой же ты зануда", "这个办法太蠢了,别再说了", "nobody asked you")
# A path that is broken on this machine misses by far more than rounding does.
_PROBE_TOLERANCE = 0.05

log = logging.getLogger(__name__)


class BertLstm:
    """Normalised windows to logits. The caller's thread tokenises while others run the network."""

    def __init__(
        self,
        arrays: Arrays,
        tokenizer: Tokenizer,
        labels: Labels,
        *,
        device: Device = "auto",
        precision: Precision = "auto",
        threads: int | None = None,
    ) -> None:
        self._tokenizer = tokenizer
        self._labels = labels
        self._device = paths.device_for(device)
        self._threads = _GPU_THREADS if self._device == "cuda" else threads or cores()
        self._pools: dict[int, ThreadPoolExecutor] = {}
        self._making_pool = threading.Lock()
        self._no_team_until = 0.0
        self.path = self._choose(arrays, precision)

    @property
    def _pool(self) -> ThreadPoolExecutor:
        with self._making_pool:
            # A forked child inherits the pool but not its threads.
            if os.getpid() not in self._pools:
                self._pools[os.getpid()] = self.path.pool(self._threads)
            return self._pools[os.getpid()]

    def _choose(self, arrays: Arrays, wanted: Precision) -> Path:
        probes = self._tokenise(_PROBES)
        expected = self._labels.probabilities(paths.reference(arrays, probes))
        *faster, last = paths.fastest_first(wanted, self._device)
        for name, make in faster:
            try:
                path = make(arrays)
                found = [each(probes) for each in (path.logits, path.rough) if each]
            except Exception as error:
                log.warning("%s fails on this machine, so it is not used: %r", name, error)
                continue
            misses = (np.abs(self._labels.probabilities(each) - expected).max() for each in found)
            if all(miss <= _PROBE_TOLERANCE for miss in misses):
                return path
            log.warning("%s disagrees with fp32 on this machine, so it is not used", name)
        return last[1](arrays)

    def _tokenise(self, texts: Sequence[str]) -> list[list[int]]:
        return [encoding.ids for encoding in self._tokenizer.encode_batch_fast(list(texts))]

    def logits(self, texts: Sequence[str]) -> Floats:
        """One row a text, in order."""
        return self._through(self.path.logits, texts)

    @property
    def rough(self) -> partial[Floats] | None:
        """As `logits`, where the path has a faster way that may miss by a few tenths."""
        return partial(self._through, self.path.rough) if self.path.rough else None

    def _through(self, forward: Forward, texts: Sequence[str]) -> Floats:
        few = 0 < len(texts) <= _FEW and time.monotonic() > self._no_team_until
        if few and isinstance(forward, Int8Network):
            size = min(self._threads, _LARGEST_TEAM)
            if (logits := forward.together(self._tokenise(texts), self._pool, size)) is not None:
                return logits
            self._no_team_until = time.monotonic() + _TEAM_REST
        return self._in_batches(forward, texts)

    def _in_batches(self, forward: Forward, texts: Sequence[str]) -> Floats:
        by_length = np.argsort([-len(text) for text in texts], kind="stable")
        running, pool = [], self._pool
        for start in range(0, len(texts), _TOKENISED_AT_ONCE[self._device]):
            rows = by_length[start : start + _TOKENISED_AT_ONCE[self._device]]
            ids = self._tokenise([texts[row] for row in rows])
            lengths = [len(sequence) for sequence in ids]
            budget = _BATCH_TOKENS[self._device]
            if self._device == "cpu":
                # A small call is still shared evenly among all the threads.
                rounds = -(-sum(lengths) // (budget * self._threads))
                budget = sum(lengths) // (rounds * self._threads) + max(lengths) // 2 + 1
            running += [
                (rows[batch], pool.submit(forward, [ids[at] for at in batch]))
                for batch in token_batches(lengths, range(len(ids)), budget)
            ]
        logits = np.empty((len(texts), self._labels.outputs), dtype=np.float32)
        for rows, result in running:
            logits[rows] = result.result()
        return logits
