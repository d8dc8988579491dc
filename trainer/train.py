"""From a dataset and a recipe to a bundle."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
import safetensors.numpy

from elek.models import bundle as files
from elek.models.bert_lstm.pretrained import Pretrained
from elek.models.blend import Blend
from elek.models.bundle import Bundle, FileName, Manifest
from elek.models.ensemble import BERT_LSTM, BOTH, SVM_RF, Ensemble, Scorer
from elek.models.labels import Floats
from elek.models.language import UNDETERMINED
from elek.models.preparation import Preparation
from elek.models.windows import Windows
from elek.trainer.calibrate import choose_gate, fit_blend, fit_feed
from elek.trainer.dataset import Row, targets
from elek.trainer.fit_bert_lstm import fit_bert_lstm
from elek.trainer.fit_svm_rf import fit_svm_rf
from elek.trainer.run import Run

_LANGUAGE_SHARE = 0.05


def train(run: Run) -> Bundle:
    """Fit on the training side, calibrate on dev, and write the bundle. Test rows are not read.

    Until the bundle is whole, the folder holds the network's checkpoint.
    """
    data, recipe = run.data, run.recipe
    run.start()
    encoder = Pretrained.find(recipe.bert_lstm.encoder) if recipe.bert_lstm else None
    scorers: dict[str, Scorer] = {}
    contents: dict[FileName, bytes] = {}
    shape = None

    if recipe.svm_rf:
        scorers[SVM_RF] = svm_rf = fit_svm_rf(recipe.svm_rf, run)
        contents[files.SVM_RF] = safetensors.numpy.save(vars(svm_rf.arrays))
    if recipe.bert_lstm and encoder:
        scorers[BERT_LSTM], shape, stored = fit_bert_lstm(encoder, recipe.bert_lstm, run)
        contents |= stored

    blends, gate = calibrate(scorers, run)
    plain = data.preparation.model_dump() == Preparation().model_dump()
    by_sentence = recipe.by_sentence and plain and BOTH in blends and not data.labels.exclusive
    ensemble = Ensemble(scorers, blends, data.labels, recipe.window, gate, by_sentence=by_sentence)
    feed, threshold = fit_feed(ensemble, data.dev, recipe.seed)
    manifest = Manifest(
        name=run.folder.resolve().name,
        labels=data.labels,
        languages=_languages(data.train),
        preparation=data.preparation,
        window=recipe.window,
        by_sentence=by_sentence,
        threshold=threshold,
        gate=gate,
        feed=feed,
        blends={name: blend.table.tolist() for name, blend in blends.items()},
        shape=shape,
        encoder=encoder.pinned if encoder else None,
    )
    bundle = Bundle.write(run.folder, manifest, contents)
    run.clear_checkpoints()
    return bundle


def _languages(rows: Sequence[Row]) -> tuple[str, ...]:
    counts = Counter(row.language for row in rows if row.language != UNDETERMINED)
    return tuple(
        sorted(name for name, count in counts.items() if count >= _LANGUAGE_SHARE * len(rows))
    )


def calibrate(scorers: Mapping[str, Scorer], run: Run) -> tuple[dict[str, Blend], float]:
    """The blends, and the cascade's gate."""
    dev, labels, window = run.calibration_rows(), run.data.labels, run.recipe.window
    windows, expected = Windows.over([row.text for row in dev], window), targets(dev, labels)
    corpora, abusive = np.array([row.corpus for row in dev]), labels.abuse(expected)
    logits = [scorer.logits(windows.texts) for scorer in scorers.values()]

    def scores(found: Floats) -> Floats:
        return np.maximum.reduceat(labels.abuse_from(found), windows.firsts)

    blend = fit_blend(logits, windows.firsts, expected, labels)
    if len(scorers) > 1 and run.recipe.svm_rf and not labels.exclusive:
        blend.table[0, 0] *= run.recipe.svm_rf.trust
    final = scores(blend(*logits))
    if len(scorers) == 1:
        return dict.fromkeys(scorers, blend), 0.0

    gate = choose_gate(scores(logits[0]), (final >= 0.5) & (abusive == 1), corpora)
    alone = fit_blend(logits[:1], windows.firsts, expected, labels)
    return {SVM_RF: alone, BOTH: blend}, gate
