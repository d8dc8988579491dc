"""Serving BERT+LSTM: choosing this machine's fast path, and feeding it batches."""

import copy
import logging
import os
import threading
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor

from elek.core.errors import SettingsError
from elek.core.settings import Device, Precision
from elek.models.bert_lstm.batching import Packed, token_batches
from elek.models.bert_lstm.devices import best_device, has_bf16, has_int8
from elek.models.bert_lstm.int8 import Int8Ops
from elek.models.bert_lstm.network import Network
from elek.models.bert_lstm.ops import Ops
from elek.models.bert_lstm.weights import large_layers
from elek.models.labels import Floats, Labels

_DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}
# On a CPU a batch should stay in one core's cache. A GPU wants all that it can get.
_BATCH_TOKENS = {"cpu": 512, "cuda": 16384}
_TOKENISED_AT_ONCE = 512
_PROBES = ("бүгін күн жақсы", "какой же ты зануда", "这个办法太蠢了,别再说了", "nobody asked you")
# A path that is broken on this machine misses by far more than rounding does.
_PROBE_TOLERANCE = 0.05

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class DevicePath:
    """The network made ready for one device and precision."""

    precision: Precision
    network: Network
    ops: Ops

    @classmethod
    def of(
        cls,
        reference: Network,
        stored: Mapping[str, Tensor],
        precision: Precision,
        device: torch.device,
    ) -> "DevicePath":
        if precision == "int8":
            return cls(precision, reference, Int8Ops(reference, stored))
        # Norms, residuals and the LSTM's state stay in fp32, because errors add up there.
        network = copy.deepcopy(reference, {id(reference.words): reference.words}).to(device)
        for _, layer in large_layers(network):
            layer.to(_DTYPES[precision])
        return cls(precision, network, Ops())

    def logits(self, sequences: Sequence[Sequence[int]]) -> Floats:
        with torch.inference_mode():
            batch = Packed.of(sequences, self.network.positions.device)
            logits: Floats = self.network(batch, self.ops).numpy(force=True)
        return logits


def _precisions(wanted: Precision, device: torch.device) -> Iterator[Precision]:
    """The precisions to try, fastest first."""
    if wanted == "int8" and device.type != "cpu":
        raise SettingsError('precision "int8" runs on a CPU only; set device = "cpu" as well')
    if wanted != "auto":
        yield wanted
    elif device.type == "cuda":
        yield "fp16"
    else:
        if has_int8():
            yield "int8"
        if has_bf16(device):
            yield "bf16"


def _device(wanted: Device) -> torch.device:
    if wanted == "cuda" and not torch.cuda.is_available():
        raise SettingsError('device is "cuda", but torch finds no usable GPU')
    return best_device() if wanted == "auto" else torch.device(wanted)


def _single_threaded_pool(threads: int) -> ThreadPoolExecutor:
    """Threads in which torch uses one core. A batch each beats sharing out every small product."""
    own = torch.get_num_threads()
    started = threading.Barrier(threads)

    def confine(_: int) -> None:
        torch.get_num_threads()  # A thread's first call resets its count, so it has to come first.
        torch.set_num_threads(1)
        started.wait()

    pool = ThreadPoolExecutor(threads, thread_name_prefix="elek-model")
    list(pool.map(confine, range(threads)))
    torch.set_num_threads(own)  # The last count set is the default for the program's new threads.
    return pool


class BertLstm:
    """Normalised windows to logits. The caller's thread tokenises while others run the network."""

    def __init__(
        self,
        reference: Network,
        stored: Mapping[str, Tensor],
        tokenizer: Tokenizer,
        labels: Labels,
        *,
        device: Device = "auto",
        precision: Precision = "auto",
        threads: int | None = None,
    ) -> None:
        self._tokenizer = tokenizer
        self._labels = labels
        self._device = _device(device)
        self._threads = 1 if self._device.type == "cuda" else threads or torch.get_num_threads()
        self._pools: dict[int, ThreadPoolExecutor] = {}
        self.path = self._pool.submit(self._choose, reference, stored, precision).result()

    @property
    def _pool(self) -> ThreadPoolExecutor:
        # A forked child inherits the pool but not its threads.
        if os.getpid() not in self._pools:
            self._pools[os.getpid()] = _single_threaded_pool(self._threads)
        return self._pools[os.getpid()]

    def _choose(
        self, reference: Network, stored: Mapping[str, Tensor], wanted: Precision
    ) -> DevicePath:
        probes = self._tokenise(_PROBES)
        expected = self._labels.probabilities(DevicePath("fp32", reference, Ops()).logits(probes))
        for precision in _precisions(wanted, self._device):
            path = DevicePath.of(reference, stored, precision, self._device)
            found = self._labels.probabilities(path.logits(probes))
            if np.abs(found - expected).max() <= _PROBE_TOLERANCE:
                return path
            log.warning("%s disagrees with fp32 on this machine, so it is not used", precision)
        return DevicePath.of(reference, stored, "fp32", self._device)

    def _tokenise(self, texts: Sequence[str]) -> list[list[int]]:
        return [encoding.ids for encoding in self._tokenizer.encode_batch_fast(list(texts))]

    def logits(self, texts: Sequence[str]) -> Floats:
        """One row a text, in order."""
        by_length = np.argsort([-len(text) for text in texts], kind="stable")
        running = []
        for start in range(0, len(texts), _TOKENISED_AT_ONCE):
            rows = by_length[start : start + _TOKENISED_AT_ONCE]
            ids = self._tokenise([texts[row] for row in rows])
            lengths = [len(sequence) for sequence in ids]
            # A small call is still shared among all the threads.
            share = sum(lengths) // self._threads + max(lengths)
            budget = min(_BATCH_TOKENS[self._device.type], share)
            for batch in token_batches(lengths, range(len(ids)), budget):
                sequences = [ids[at] for at in batch]
                running.append((rows[batch], self._pool.submit(self.path.logits, sequences)))
        logits = np.empty((len(texts), self._labels.outputs), dtype=np.float32)
        for rows, result in running:
            logits[rows] = result.result()
        return logits
