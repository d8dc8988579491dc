"""Serving the network through torch: on CUDA, and in floating point on a CPU."""

import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch

from elek.models.bert_lstm.network import Network
from elek.models.bert_lstm.ops import Ops
from elek.models.bert_lstm.packed import Packed
from elek.models.bert_lstm.stored import Arrays
from elek.models.labels import Floats

_DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}


class TorchPath:
    def __init__(self, arrays: Arrays, precision: str, device: str, *, fused: bool) -> None:
        self._network = Network.restore(arrays).to(device)
        self._ops = Ops()
        if fused:
            from elek.models.bert_lstm.fused import FusedOps

            self._ops = FusedOps(self._network)
        # Norms and the LSTM's state stay in fp32, because errors add up there.
        for _, layer in self._network.large_layers():
            layer.to(_DTYPES[precision])

    def __call__(self, sequences: Sequence[Sequence[int]]) -> Floats:
        try:
            with torch.inference_mode():
                batch = Packed.of(sequences, self._network.positions.device)
                logits: Floats = self._network(batch, self._ops).numpy(force=True)
            return logits
        except torch.OutOfMemoryError:
            if len(sequences) == 1:
                raise
        # Outside the handler, whose traceback holds on to the failed batch's memory.
        half = len(sequences) // 2
        return np.concatenate([self(sequences[:half]), self(sequences[half:])])


def single_threaded_pool(threads: int) -> ThreadPoolExecutor:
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
