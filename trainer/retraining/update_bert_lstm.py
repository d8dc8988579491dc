"""Teaching a fitted BERT+LSTM: its upper layers go on training, in the product's one loop."""

from collections.abc import Sequence
from pathlib import Path

import safetensors.numpy
import torch

from elek.models.bert_lstm.network import Network
from elek.models.bundle import Bundle
from elek.models.loading import read_network
from elek.models.quantise import quantise
from elek.trainer.dataset import Dataset, Row
from elek.trainer.fit_bert_lstm import encoding
from elek.trainer.loop import fit_network
from elek.trainer.recipes import Recipe, Schedule
from elek.trainer.run import Run

_UPPER_LAYERS = 4
# With dropout the model would differ from its teacher from the first step, and drift.
_SCHEDULE = Schedule(
    epochs=4, batch_tokens=768, encoder_rate=1e-4, head_rate=3e-4, weight_decay=0, dropout=0
)
_MOST_TOKENS = 256
_WATCHED = 200


def update_bert_lstm(bundle: Bundle, rows: Sequence[Row], folder: Path) -> bytes:
    """The new bundle's file. Layers that are not trained keep their stored numbers exactly."""
    manifest = bundle.manifest
    arrays, tokenizer = read_network(bundle)
    network = Network.restore(arrays)
    for part in (
        *network.layers[-_UPPER_LAYERS:],
        network.gates,
        network.recurrent,
        network.dense,
        network.output,
    ):
        part.requires_grad_()

    data = Dataset(manifest.labels, list(rows), list(rows[-_WATCHED:]), [], manifest.preparation)
    run = Run(data, Recipe(augment=False, window=manifest.window), folder)
    torch.manual_seed(run.recipe.seed)
    fit_network(network, encoding(tokenizer, _MOST_TOKENS), _SCHEDULE, run)
    run.clear_checkpoints()

    trained = {
        name: p.numpy(force=True) for name, p in network.named_parameters() if p.requires_grad
    }
    for name, matrix in arrays.matrices.items():
        if (weight := trained.pop(f"{name}.weight", None)) is not None:
            trained[f"{name}.integers"], trained[f"{name}.rows"] = quantise(weight * matrix.spreads)
    return safetensors.numpy.save({**arrays.tensors, **trained})
