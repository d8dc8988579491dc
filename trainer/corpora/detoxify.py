"""Detoxify's English model, `unitary/toxic-bert`: a teacher for the corpora, and a peer."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from elek.core.extras import optional
from elek.models.labels import Floats

_MODEL = "unitary/toxic-bert"
_BATCH = 16


class Detoxify:
    def __init__(self, dtype: torch.dtype = torch.float32) -> None:
        library = optional("transformers", "dev")
        self._tokenizer = library.AutoTokenizer.from_pretrained(_MODEL)
        self._model = library.AutoModelForSequenceClassification.from_pretrained(
            _MODEL, dtype=dtype
        )

    @torch.inference_mode()
    def predict(self, texts: Sequence[str]) -> Floats:
        """As Detoxify's own `predict` runs it: all at once, padded to the longest."""
        batch: Any = self._tokenizer(
            list(texts), return_tensors="pt", truncation=True, padding=True
        )
        return np.asarray(self._model(**batch).logits.float().sigmoid())

    def by_name(self, texts: Sequence[str]) -> dict[str, Floats]:
        """Each output's probabilities, from small batches of texts of like length."""
        order = np.argsort([len(text) for text in texts])
        batches = np.split(order, range(_BATCH, len(order), _BATCH))
        found = np.concatenate([self.predict([texts[at] for at in batch]) for batch in batches])
        return dict(
            zip(self._model.config.id2label.values(), found[order.argsort()].T, strict=True)
        )
