"""From a dataset and a recipe to a bundle."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import safetensors.numpy
import safetensors.torch

from elek.core.errors import InputError
from elek.models import bundle as files
from elek.models import hub
from elek.models.bert_lstm.engine import BertLstm
from elek.models.bert_lstm.pretrained import Pretrained, read_tokenizer
from elek.models.bert_lstm.weights import restore
from elek.models.blend import Blend
from elek.models.bundle import Bundle, FileName, Manifest
from elek.models.ensemble import BERT_LSTM, BOTH, SVM_RF, Scorer
from elek.models.labels import Floats, Labels
from elek.models.language import UNDETERMINED
from elek.models.windows import Windows
from elek.trainer import augment
from elek.trainer.calibrate import choose_gate, choose_threshold, fit_blend
from elek.trainer.compress import compress
from elek.trainer.dataset import Dataset, Row, targets
from elek.trainer.fit_bert_lstm import CHECKPOINT, fit_bert_lstm
from elek.trainer.fit_svm_rf import fit_svm_rf
from elek.trainer.recipes import Recipe

_FEWEST_ROWS = 2
_LANGUAGE_SHARE = 0.05
_COMPRESSION_SAMPLE = 400


def train(data: Dataset, recipe: Recipe, folder: Path) -> Bundle:
    """Fit on the training side, calibrate on dev, and write the bundle. Test rows are not read.

    Until the bundle is whole, the folder holds the network's checkpoint.
    """
    _check(data)
    folder.mkdir(parents=True, exist_ok=True)
    labels = data.labels
    encoder = Pretrained.find(recipe.bert_lstm.encoder) if recipe.bert_lstm else None
    # Dev is drawn as training is, so that calibration sees the same mix and the same variations.
    drawn, dev = augment.draw(data.train, recipe.seed), augment.draw(data.dev, recipe.seed)
    scorers: dict[str, Scorer] = {}
    contents: dict[FileName, bytes] = {}
    shape = None

    if recipe.svm_rf:
        svm_rf = fit_svm_rf(
            drawn, dev, labels, recipe.svm_rf, window=recipe.window, seed=recipe.seed
        )
        scorers[SVM_RF] = svm_rf
        contents[files.SVM_RF] = safetensors.numpy.save(vars(svm_rf.arrays))

    if recipe.bert_lstm and encoder:
        network = fit_bert_lstm(
            data,
            encoder,
            recipe.bert_lstm,
            window=recipe.window,
            seed=recipe.seed,
            checkpoints=folder,
        )
        shape, tokenizer = network.shape, read_tokenizer(encoder.folder / hub.TOKENIZER)
        sample = [row.text[: recipe.window // 2] for row in drawn[:_COMPRESSION_SAMPLE]]
        stored = compress(
            network, [encoding.ids for encoding in tokenizer.encode_batch(sample)], labels
        )
        reference = restore(stored, shape, labels.outputs, network.words)
        scorers[BERT_LSTM] = BertLstm(reference, stored, tokenizer, labels)
        if encoder.pinned is None:
            stored["words"] = network.words
            contents[files.TOKENIZER] = tokenizer.to_str().encode()
        contents[files.BERT_LSTM] = safetensors.torch.save(stored)

    blends, threshold, gate = _calibrate(scorers, dev, labels, recipe.window)
    manifest = Manifest(
        name=folder.resolve().name,
        labels=labels,
        languages=_languages(data.train),
        window=recipe.window,
        threshold=threshold,
        gate=gate,
        blends={name: blend.table.tolist() for name, blend in blends.items()},
        shape=shape,
        encoder=encoder.pinned if encoder else None,
    )
    bundle = Bundle.write(folder, manifest, contents)
    for checkpoint in folder.glob(CHECKPOINT.format("*")):
        checkpoint.unlink()
    return bundle


def _check(data: Dataset) -> None:
    wanted = targets(data.train, data.labels)
    for name, column in zip((data.labels.harmless, *data.labels.categories), wanted.T, strict=True):
        if min((column == 0).sum(), (column == 1).sum()) < _FEWEST_ROWS:
            raise InputError(
                f"too few rows to learn {name!r}: the training part, 70% of the distinct texts, "
                f"needs at least {_FEWEST_ROWS} with that label and {_FEWEST_ROWS} without"
            )
    if not data.dev:
        raise InputError("too few rows: none falls into the 15% that is kept for calibration")


def _languages(rows: Sequence[Row]) -> tuple[str, ...]:
    counts = Counter(row.language for row in rows if row.language != UNDETERMINED)
    return tuple(
        sorted(name for name, count in counts.items() if count >= _LANGUAGE_SHARE * len(rows))
    )


def _calibrate(
    scorers: Mapping[str, Scorer], dev: Sequence[Row], labels: Labels, window: int
) -> tuple[dict[str, Blend], float, float]:
    """The blends, the default threshold and the cascade's gate."""
    windows, expected = Windows.over([row.text for row in dev], window), targets(dev, labels)
    corpora, abusive = np.array([row.corpus for row in dev]), labels.abuse(expected)
    logits = [scorer.logits(windows.texts) for scorer in scorers.values()]

    def scores(found: Floats) -> Floats:
        return np.maximum.reduceat(labels.abuse(labels.probabilities(found)), windows.firsts)

    blend = fit_blend(logits, windows.firsts, expected, labels)
    final = scores(blend(*logits))
    threshold = choose_threshold(final, abusive, corpora)
    if len(scorers) == 1:
        return dict.fromkeys(scorers, blend), threshold, 0.0

    gate = choose_gate(scores(logits[0]), (final >= 0.5) & (abusive == 1), corpora)
    alone = fit_blend(logits[:1], windows.firsts, expected, labels)
    return {SVM_RF: alone, BOTH: blend}, threshold, gate
