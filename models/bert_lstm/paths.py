"""The ways to run the network on this machine. torch is imported only for one that needs it."""

import ctypes
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

from elek.core.errors import SettingsError
from elek.core.settings import Device, Precision
from elek.models.bert_lstm import definition, products
from elek.models.bert_lstm.array_ops import ArrayOps
from elek.models.bert_lstm.batching import Flat
from elek.models.bert_lstm.int8 import networks
from elek.models.bert_lstm.stored import Arrays
from elek.models.labels import Floats

Forward = Callable[[Sequence[Sequence[int]]], Floats]


class Path(NamedTuple):
    """The network made ready for one device and precision."""

    precision: Precision
    logits: Forward
    rough: Forward | None = None
    pool: Callable[[int], ThreadPoolExecutor] = partial(
        ThreadPoolExecutor, thread_name_prefix="elek-model"
    )


def reference(arrays: Arrays, sequences: Sequence[Sequence[int]]) -> Floats:
    return definition.logits(arrays, Flat.of(sequences), ArrayOps())


def _int8(arrays: Arrays) -> Path:
    sensitive = {each for each in arrays.matrices.values() if each.passes == 2}
    if not products.HAS_VNNI:
        return Path("int8", networks(arrays, sensitive)[0])
    close, rough = networks(arrays, sensitive, {arrays.recurrent})
    return Path("int8", close, rough)


def _in_torch(precision: Precision, device: str, arrays: Arrays, *, fused: bool = False) -> Path:
    from elek.models.bert_lstm.torch_path import TorchPath, single_threaded_pool

    forward = TorchPath(arrays, precision, device, fused=fused)
    return Path(precision, forward, pool=single_threaded_pool)


def fastest_first(wanted: Precision, device: str) -> Iterator[tuple[str, Callable[[Arrays], Path]]]:
    """Each with its name. The last is fp32."""
    if wanted == "int8" and device != "cpu":
        raise SettingsError('precision "int8" runs on a CPU only; set device = "cpu" as well')
    if wanted == "auto":
        wanted = "fp16" if device == "cuda" else "int8" if products.HAS_AVX2 else "fp32"
    if wanted == "int8":
        yield wanted, _int8
    elif wanted != "fp32":
        if (wanted, device) == ("fp16", "cuda"):
            yield "fp16 with Triton", partial(_in_torch, wanted, device, fused=True)
        yield wanted, partial(_in_torch, wanted, device)
    yield "fp32", partial(_in_torch, "fp32", device)


def _has_gpu() -> bool:
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    import torch

    return torch.cuda.is_available()


def device_for(wanted: Device) -> str:
    if wanted != "cpu" and _has_gpu():
        return "cuda"
    if wanted == "cuda":
        raise SettingsError('device is "cuda", but torch finds no usable GPU')
    return "cpu"
