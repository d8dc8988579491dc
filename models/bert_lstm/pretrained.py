"""Reading a BERT-family checkpoint, as `transformers` saves it, into the network."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor

from elek.core.errors import ModelError
from elek.models import hub
from elek.models.bert_lstm.network import Network
from elek.models.bert_lstm.shape import Pooling, Shape
from elek.models.bert_lstm.stored import read_words

_ROBERTAS = ("roberta", "xlm-roberta", "camembert")
_FAMILY = ("bert", "distilbert", "electra", *_ROBERTAS)
_PREFIX = re.compile(r"^(?:bert|distilbert|electra|roberta)\.")

# Our name for a part of a layer, then BERT's and DistilBERT's. Several names are stacked.
PARTS = {
    "qkv": (
        ("attention.self.query", "attention.self.key", "attention.self.value"),
        ("attention.q_lin", "attention.k_lin", "attention.v_lin"),
    ),
    "mix": (("attention.output.dense",), ("attention.out_lin",)),
    "mix_norm": (("attention.output.LayerNorm",), ("sa_layer_norm",)),
    "up": (("intermediate.dense",), ("ffn.lin1",)),
    "down": (("output.dense",), ("ffn.lin2",)),
    "down_norm": (("output.LayerNorm",), ("output_layer_norm",)),
}


def _tensors(weights: Path) -> dict[str, Tensor]:
    return {
        _PREFIX.sub("", name).replace(".gamma", ".weight").replace(".beta", ".bias"): tensor
        for name, tensor in load_file(weights).items()
    }


@dataclass(frozen=True)
class Pretrained:
    """An encoder to start training from. `pinned` is None for a local folder."""

    folder: Path
    pinned: hub.Pinned | None

    @classmethod
    def find(cls, name: str) -> "Pretrained":
        """Take a folder, or a hub repository with an optional `@revision`."""
        files = (hub.CONFIG, hub.TOKENIZER, hub.WEIGHTS)
        if Path(name).is_dir():
            if missing := [file for file in files if not Path(name, file).is_file()]:
                raise ModelError(f"the encoder in {name} lacks {', '.join(missing)}")
            return cls(Path(name), None)
        repository, _, revision = name.partition("@")
        # The cache names a snapshot's folder after its commit.
        folder = hub.download(repository, revision or "main", hub.CONFIG).parent
        checksums = {
            file: hub.sha256(hub.download(repository, folder.name, file)) for file in files[1:]
        }
        pinned = hub.Pinned(repository=repository, revision=folder.name, checksums=checksums)
        return cls(folder, pinned)

    def network(self, outputs: int, pooling: Pooling = "max") -> Network:
        """A network with this encoder's weights under a new LSTM and head."""
        config = json.loads((self.folder / hub.CONFIG).read_bytes())
        kind = config.get("model_type")
        if (
            kind not in _FAMILY
            or config.get("hidden_act", config.get("activation")) != "gelu"
            or config.get("position_embedding_type", "absolute") != "absolute"
            or config.get("embedding_size", config.get("hidden_size")) != config.get("hidden_size")
        ):
            raise ModelError(
                f"this {kind} encoder is not supported: it must be one of {', '.join(_FAMILY)}, "
                "with GELU, absolute positions and word vectors as wide as its layers"
            )
        distilled = kind == "distilbert"
        layers = config["n_layers" if distilled else "num_hidden_layers"]
        tensors = _tensors(self.folder / hub.WEIGHTS)

        # RoBERTa counts positions from after its padding id. A text is always segment 0.
        skipped = config["pad_token_id"] + 1 if kind in _ROBERTAS else 0
        positions = tensors["embeddings.position_embeddings.weight"][skipped:]
        if not distilled:
            positions = positions + tensors["embeddings.token_type_embeddings.weight"][0]

        state = {"positions": positions}
        stem = "transformer.layer" if distilled else "encoder.layer"
        for role in ("weight", "bias"):
            state[f"input_norm.{role}"] = tensors[f"embeddings.LayerNorm.{role}"]
            for layer in range(layers):
                for ours, theirs in PARTS.items():
                    parts = [tensors[f"{stem}.{layer}.{part}.{role}"] for part in theirs[distilled]]
                    state[f"layers.{layer}.{ours}.{role}"] = torch.cat(parts)

        shape = Shape(
            width=positions.shape[1],
            layers=layers,
            heads=config["n_heads" if distilled else "num_attention_heads"],
            inner=len(state["layers.0.up.bias"]),
            positions=len(positions),
            norm_epsilon=config.get("layer_norm_eps", 1e-12),
            pooling=pooling,
        )
        words = torch.from_numpy(read_words(self.folder / hub.WEIGHTS))
        network = Network(shape, outputs, words)
        network.load_state_dict(network.state_dict() | state)
        return network
