"""Bolatbek et al.'s other networks, trained by the product's own loop."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from elek.models.bert_lstm.network import Network
from elek.models.bert_lstm.ops import Ops
from elek.models.bert_lstm.packed import Packed
from elek.models.bert_lstm.pretrained import Pretrained
from elek.models.labels import Floats
from elek.trainer.devices import best_device
from elek.trainer.epochs import Encode, predict
from elek.trainer.features import Vocabulary
from elek.trainer.fit_bert_lstm import encoding
from elek.trainer.loop import fit_network
from elek.trainer.recipes import Encoding, RecurrentRecipe
from elek.trainer.run import Run

_WIDTH = 128
_KERNEL = 3


class PlainEncoder(nn.Module):
    """BERT's usual classifier: a tanh layer on the first token, and the output."""

    def __init__(self, network: Network, outputs: int) -> None:
        super().__init__()
        self.network = network
        self.pooler = nn.Linear(network.shape.width, network.shape.width)
        self.output = nn.Linear(network.shape.width, outputs)

    def forward(self, batch: Packed, ops: Ops) -> Tensor:
        first = self.network.encode(batch, ops)[batch.positions == 0]
        logits: Tensor = self.output(ops.drop(self.pooler(first).tanh()))
        return logits


class Recurrent(nn.Module):
    """Vectors of n-grams that are learnt from nothing, one-way recurrent layers, and the output."""

    def __init__(self, architecture: str, vocabulary: int, outputs: int) -> None:
        super().__init__()
        self.vectors = nn.Embedding(vocabulary, _WIDTH)
        # A rare n-gram is updated only a few times, and would keep a large random start for good.
        nn.init.normal_(self.vectors.weight, std=0.01)
        convolved = architecture == "cnn-lstm"
        self.convolution = nn.Conv1d(_WIDTH, _WIDTH, _KERNEL, padding="same") if convolved else None
        cell = nn.GRU if architecture == "gru" else nn.LSTM
        self.recurrent = cell(_WIDTH, _WIDTH, 2 if architecture == "lstm2" else 1, batch_first=True)
        self.output = nn.Linear(_WIDTH, outputs)

    def forward(self, batch: Packed, ops: Ops) -> Tensor:
        # Networks this small gain nothing from half precision.
        with torch.autocast(batch.ids.device.type, enabled=False):
            grid = batch.padded(ops.drop(self.vectors(batch.ids)))
            if self.convolution:
                grid = self.convolution(grid.mT).relu().mT
            states = batch.unpadded(self.recurrent(grid)[0])
            logits: Tensor = self.output(ops.drop(batch.highest(states)))
        return logits


@dataclass(frozen=True)
class Neural:
    network: nn.Module
    encode: Encode

    @classmethod
    def fit(cls, recipe: Encoding | RecurrentRecipe, run: Run) -> "Neural":
        outputs = run.data.labels.outputs
        torch.manual_seed(run.recipe.seed)
        network: nn.Module
        if isinstance(recipe, Encoding):
            encoder = Pretrained.find(recipe.encoder)
            network = PlainEncoder(encoder.network(outputs), outputs)
            in_training, encode = encoding(encoder, recipe.tokens), encoding(encoder)
        else:
            vocabulary = Vocabulary.fit([row.text for row in run.data.train], recipe)
            network = Recurrent(recipe.architecture, len(vocabulary.buckets) + 1, outputs)
            in_training = encode = vocabulary.sequences
        fit_network(network, in_training, recipe, run)
        return cls(network.to(best_device()), encode)

    def logits(self, texts: Sequence[str]) -> Floats:
        return predict(self.network, self.encode(texts)).numpy()
