"""Fitting BERT+LSTM, and turning it into what a bundle holds."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import safetensors.numpy
import torch
from tokenizers import Tokenizer

from elek.core.errors import SettingsError
from elek.models import bundle as files
from elek.models import hub
from elek.models.bert_lstm.engine import BertLstm
from elek.models.bert_lstm.network import Network
from elek.models.bert_lstm.pretrained import Pretrained
from elek.models.bert_lstm.shape import Shape
from elek.models.bert_lstm.stored import Arrays, read_tokenizer
from elek.models.bundle import Bundle
from elek.models.labels import Labels
from elek.models.loading import read_network
from elek.trainer import augment
from elek.trainer.compress import compress
from elek.trainer.epochs import Encode
from elek.trainer.loop import fit_network
from elek.trainer.recipes import BertLstmRecipe
from elek.trainer.run import Run

_COMPRESSION_SAMPLE = 400
_COMPRESSION_CHARACTERS = 150


class FittedNetwork(NamedTuple):
    scorer: BertLstm
    shape: Shape
    contents: dict[files.FileName, bytes]


def encoding(encoder: Pretrained | Tokenizer, tokens: int | None = None) -> Encode:
    """Texts to token ids, at most `tokens` of them."""
    tokenizer = (
        read_tokenizer(encoder.folder / hub.TOKENIZER)
        if isinstance(encoder, Pretrained)
        else encoder
    )
    if tokens:
        tokenizer.enable_truncation(tokens)

    def encode(texts: Sequence[str]) -> list[list[int]]:
        return [each.ids for each in tokenizer.encode_batch_fast(list(texts))]

    return encode


def _weights(
    start: Bundle, network: Network, encoder: Pretrained, labels: Labels
) -> dict[str, torch.Tensor]:
    theirs = start.manifest
    if (theirs.shape, theirs.encoder, theirs.labels) != (network.shape, encoder.pinned, labels):
        raise SettingsError(
            f"training cannot start from {start.folder}: it has another network or other labels"
        )
    return Network.restore(read_network(start)[0]).state_dict()


def fit_bert_lstm(encoder: Pretrained, recipe: BertLstmRecipe, run: Run) -> FittedNetwork:
    labels = run.data.labels
    torch.manual_seed(run.recipe.seed)
    network = encoder.network(labels.outputs, recipe.pooling)
    if recipe.start:
        before = _weights(Bundle.open(Path(recipe.start)), network, encoder, labels)
        network.load_state_dict(before)
    fit_network(network, encoding(encoder, recipe.tokens), recipe, run)
    if recipe.start:
        # Their mean keeps most of what each knows.
        after = network.state_dict()
        network.load_state_dict({name: (before[name] + after[name]) / 2 for name in after})

    drawn = augment.draw(run.data.train, run.recipe.seed, vary=run.recipe.augment)
    sample = [row.text[:_COMPRESSION_CHARACTERS] for row in drawn[:_COMPRESSION_SAMPLE]]
    stored = compress(network, encoding(encoder)(sample), labels)
    tokenizer = read_tokenizer(encoder.folder / hub.TOKENIZER)
    words = network.words.numpy()
    scorer = BertLstm(Arrays(stored, network.shape, labels.outputs, words), tokenizer, labels)
    contents = {}
    if encoder.pinned is None:
        stored["words"] = words
        contents[files.TOKENIZER] = tokenizer.to_str().encode()
    contents[files.BERT_LSTM] = safetensors.numpy.save(stored)
    return FittedNetwork(scorer, network.shape, contents)
