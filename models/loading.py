"""From a checked bundle to running models."""

from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file

from elek.core.errors import ModelError
from elek.core.settings import Settings
from elek.models import bundle as files
from elek.models import hub
from elek.models.blend import Blend
from elek.models.bundle import Bundle
from elek.models.ensemble import BERT_LSTM, SVM_RF, Ensemble, Scorer
from elek.models.svm_rf.model import SvmRf, SvmRfArrays

if TYPE_CHECKING:
    from tokenizers import Tokenizer

    from elek.models.bert_lstm.engine import BertLstm
    from elek.models.bert_lstm.stored import Arrays


def load_ensemble(bundle: Bundle, settings: Settings) -> Ensemble:
    manifest = bundle.manifest
    # Here, so that a missing library is named at once and not as the fault of a text.
    manifest.preparation.apply("")
    scorers: dict[str, Scorer] = {}
    rough = None
    try:
        if files.SVM_RF in manifest.files:
            scorers[SVM_RF] = _load_svm_rf(bundle)
        if files.BERT_LSTM in manifest.files:
            scorers[BERT_LSTM] = network = _load_bert_lstm(bundle, settings)
            rough = network.rough
    except (SafetensorError, KeyError, TypeError, IndexError) as error:
        raise ModelError(f"{bundle.folder} is damaged: its arrays do not fit ({error})") from error
    blends = {
        name: Blend(np.array(rows, dtype=np.float32)) for name, rows in manifest.blends.items()
    }
    gate = manifest.gate if settings.cascade else 0.0
    return Ensemble(
        scorers,
        blends,
        manifest.labels,
        manifest.window,
        gate,
        manifest.feed,
        rough,
        manifest.by_sentence,
    )


def _load_svm_rf(bundle: Bundle) -> Scorer:
    arrays = SvmRfArrays(**load_file(bundle.folder / files.SVM_RF))
    if not arrays.consistent(bundle.manifest.labels.outputs):
        raise IndexError("an index of SVM-RF is out of range")
    return SvmRf(arrays, bundle.manifest.labels)


def read_network(bundle: Bundle) -> tuple["Arrays", "Tokenizer"]:
    from elek.models.bert_lstm.stored import Arrays, read_tokenizer, read_words

    manifest = bundle.manifest
    if manifest.shape is None:
        raise KeyError("shape")
    stored = load_file(bundle.folder / files.BERT_LSTM)
    if manifest.encoder:
        with ThreadPoolExecutor(1) as beside:
            checkpoint = beside.submit(manifest.encoder.fetch, hub.WEIGHTS)
            tokenizer = read_tokenizer(manifest.encoder.fetch(hub.TOKENIZER))
        words = read_words(checkpoint.result())
    else:
        tokenizer, words = read_tokenizer(bundle.folder / files.TOKENIZER), stored["words"]
    return Arrays(stored, manifest.shape, manifest.labels.outputs, words), tokenizer


def _load_bert_lstm(bundle: Bundle, settings: Settings) -> "BertLstm":
    from elek.models.bert_lstm.engine import BertLstm

    return BertLstm(
        *read_network(bundle),
        bundle.manifest.labels,
        device=settings.device,
        precision=settings.precision,
        threads=settings.threads,
    )
