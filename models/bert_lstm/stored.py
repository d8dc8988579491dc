"""The network as a bundle stores it: its large matrices in int8, and everything else in fp32.

The int8 numbers are the model. The fp32 reference multiplies them out, so the int8 path rounds
only activations, never weights. Nothing here needs torch.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from elek.models.bert_lstm.shape import Shape
from elek.models.labels import Floats

Tensors = Mapping[str, NDArray[Any]]

_FLOATS = {"F32": np.float32, "F16": np.float16, "BF16": np.uint16}


def read_words(checkpoint: Path) -> Floats:
    """An encoder's word vectors, memory-mapped, which `safetensors` does only for torch."""
    with checkpoint.open("rb") as file:
        listed, start = json.loads(file.read(int.from_bytes(file.read(8), "little"))), file.tell()
    [words] = (listed[name] for name in listed if name.endswith("word_embeddings.weight"))
    place = start + words["data_offsets"][0], tuple(words["shape"])
    mapped = np.asarray(np.memmap(checkpoint, _FLOATS[words["dtype"]], "c", *place))
    if words["dtype"] == "BF16":
        return (mapped.astype(np.uint32) << 16).view(np.float32)
    return mapped.astype(np.float32, copy=False)


def read_tokenizer(path: Path) -> Tokenizer:
    """The checkpoint's tokenizer, set never to cut or pad."""
    tokenizer: Tokenizer = Tokenizer.from_file(str(path))
    tokenizer.no_truncation()
    tokenizer.no_padding()
    return tokenizer


@dataclass(frozen=True, eq=False)
class Int8Matrix:
    """A large linear layer, and its input's habits."""

    integers: NDArray[np.int8]
    rows: Floats
    spreads: Floats
    """How far each input strays from its centre. Dividing by it evens out outlier channels."""
    centres: Floats
    passes: NDArray[np.int64]
    """How many bytes an input needs: 2 where rounding it to one would move scores too far."""
    bias: Floats

    @classmethod
    def read(cls, tensors: Tensors, name: str, outputs: int, inputs: int) -> "Int8Matrix":
        shapes = {"integers": (outputs, inputs), "rows": (outputs,), "spreads": (inputs,)}
        shapes |= {"centres": (inputs,), "passes": (), "bias": (outputs,)}
        return cls(
            *(_shaped(tensors, f"{name}.{field}", *shape) for field, shape in shapes.items())
        )

    def weight(self) -> Floats:
        weight = self.integers * self.rows[:, None]
        weight /= self.spreads
        return weight


class Affine(NamedTuple):
    weight: Floats
    bias: Floats
    epsilon: float
    """For a norm."""


class Layer(NamedTuple):
    qkv: Int8Matrix
    mix: Int8Matrix
    mix_norm: Affine
    up: Int8Matrix
    down: Int8Matrix
    down_norm: Affine


def _shaped(tensors: Tensors, name: str, *shape: int) -> NDArray[Any]:
    # The kernels do not check bounds.
    if tensors[name].shape != shape:
        raise IndexError(f"{name} has the shape {tensors[name].shape}, not {shape}")
    return tensors[name]


class Arrays:
    """The network's parts, under the names that a `Network` gives them."""

    def __init__(self, tensors: Tensors, shape: Shape, outputs: int, words: NDArray[Any]) -> None:
        self.tensors, self.shape, self.words = tensors, shape, words.astype(np.float32, copy=False)
        self.matrices: dict[str, Int8Matrix] = {}
        width, inner = shape.width, shape.inner
        if words.shape[1:] != (width,) or width % shape.heads:
            raise IndexError("the width fits neither the word vectors nor the heads")
        self.positions = _shaped(tensors, "positions", shape.positions, width)
        self.input_norm = self._affine("input_norm", width)
        self.layers = [
            Layer(
                self._matrix(f"layers.{at}.qkv", 3 * width, width),
                self._matrix(f"layers.{at}.mix", width, width),
                self._affine(f"layers.{at}.mix_norm", width),
                self._matrix(f"layers.{at}.up", inner, width),
                self._matrix(f"layers.{at}.down", width, inner),
                self._affine(f"layers.{at}.down_norm", width),
            )
            for at in range(shape.layers)
        ]
        self.gates = self._matrix("gates", 4 * shape.lstm, width)
        self.recurrent = self._matrix("recurrent", 4 * shape.lstm, shape.lstm)
        self.dense = self._affine("dense", shape.dense, shape.lstm)
        self.output = self._affine("output", outputs, shape.dense)

    def _matrix(self, name: str, outputs: int, inputs: int) -> Int8Matrix:
        self.matrices[name] = Int8Matrix.read(self.tensors, name, outputs, inputs)
        return self.matrices[name]

    def _affine(self, name: str, *shape: int) -> Affine:
        weight = _shaped(self.tensors, f"{name}.weight", *shape)
        bias = _shaped(self.tensors, f"{name}.bias", shape[0])
        return Affine(weight, bias, self.shape.norm_epsilon)
