"""From the current model and the labels to a candidate bundle."""

import logging
import random
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import safetensors.numpy
from scipy.special import logit

from elek.core.settings import Settings
from elek.models import bundle as files
from elek.models.bundle import Bundle
from elek.models.ensemble import BERT_LSTM, BOTH, SVM_RF
from elek.models.labels import Floats
from elek.models.loading import load_ensemble
from elek.models.moderator import Moderator
from elek.models.svm_rf.model import SvmRf
from elek.trainer.calibrate import fit_blend
from elek.trainer.dataset import ABUSE, Row, targets
from elek.trainer.retraining import curriculum
from elek.trainer.retraining.emphasis import Changes, Emphasis
from elek.trainer.retraining.update_bert_lstm import update_bert_lstm
from elek.trainer.retraining.update_svm_rf import update_svm_rf

# Replayed texts that BERT+LSTM sees in an epoch, and those that are kept back for calibration.
_REPLAY_DRAWS, _CALIBRATION = 1500, 400
# A shift in log-odds that shows a stored text to be about what the labels teach.
_TOUCHED = 1.0

log = logging.getLogger(__name__)


class Update:
    """`labelled` is from `curriculum.labelled`."""

    def __init__(
        self,
        current: Moderator,
        labelled: Sequence[Row],
        changes: Changes,
        traffic: Sequence[str],
        seed: int,
    ) -> None:
        self._current = current
        self._labels, self._scorers = current.policy.labels, current.ensemble.scorers
        chance, judged = random.Random(seed), {row.text for row in labelled}
        bundled = curriculum.bundled(current, labelled, chance)
        emphasised = Emphasis(current, bundled, chance).of(labelled, changes)
        self._labelled, self._contrasts, self._insults = emphasised
        others = self._untouched(curriculum.first_windows(traffic, current), bundled)
        replay = sorted({*bundled, *others} - judged)
        chance.shuffle(replay)
        self._kept_back, self._replay = replay[:_CALIBRATION], replay[_CALIBRATION:]

    def _taught(self, part: str, texts: Sequence[str], draws: int = 0) -> list[Row]:
        """Each model is its own teacher, so that their blend still fits."""
        found = self._labels.probabilities(self._scorers[part].logits(texts))
        return curriculum.taught(texts, found, self._labels, draws)

    def _untouched(self, traffic: list[str], bundled: list[str]) -> list[str]:
        """Stored posts hold the very mistakes that the labels correct, and as replay they would
        hold the model to them. They are those that a trial on the labels moves.
        """
        svm_rf = self._scorers.get(SVM_RF)
        if not traffic or not isinstance(svm_rf, SvmRf):
            return []
        trial = update_svm_rf(svm_rf, self._labelled, self._taught(SVM_RF, bundled))
        shifts = np.abs(self._odds(trial.logits(traffic)) - self._odds(svm_rf.logits(traffic)))
        return [text for text, shift in zip(traffic, shifts, strict=True) if shift < _TOUCHED]

    def _odds(self, logits: Floats) -> Floats:
        return np.asarray(logit(self._labels.abuse_from(logits).clip(1e-4, 1 - 1e-4)))

    def write(self, name: str, folder: Path, settings: Settings) -> Bundle:
        bundle = self._current.bundle
        contents = {file: (bundle.folder / file).read_bytes() for file in bundle.manifest.files}
        if isinstance(svm_rf := self._scorers.get(SVM_RF), SvmRf):
            log.info("updating SVM-RF")
            replayed = self._taught(SVM_RF, [*self._replay, *self._contrasts, *self._insults])
            arrays = update_svm_rf(svm_rf, self._labelled, replayed).arrays
            contents[files.SVM_RF] = safetensors.numpy.save(vars(arrays))
        if BERT_LSTM in self._scorers:
            log.info("updating BERT+LSTM")
            rows = [
                *self._labelled,
                *self._taught(BERT_LSTM, self._insults),
                *self._taught(BERT_LSTM, self._contrasts, len(self._contrasts) // 2),
                *self._taught(BERT_LSTM, self._replay, _REPLAY_DRAWS),
            ]
            contents[files.BERT_LSTM] = update_bert_lstm(bundle, rows, folder)
        manifest = bundle.manifest.model_copy(update={"name": name, "format": files.FORMAT})
        raw = Bundle.write(folder, manifest, contents)
        return raw.rewritten(**self._calibration(raw, settings))

    def _calibration(self, raw: Bundle, settings: Settings) -> dict[str, object]:
        """On texts that the labels are not about, a score goes on meaning what it meant."""
        before, after = self._current.ensemble, load_ensemble(raw, settings)
        texts, labels = self._kept_back, self._labels
        old, new = (
            {name: s.logits(texts) for name, s in e.scorers.items()} for e in (before, after)
        )
        blends = {}
        for name, blend in before.blends.items():
            parts = [SVM_RF, BERT_LSTM] if name == BOTH else [name]
            found = labels.probabilities(blend(*(old[part] for part in parts)))
            wanted = targets(curriculum.taught(texts, found, labels), labels)
            inputs = [new[part] for part in parts]
            blends[name] = fit_blend(
                inputs, np.arange(len(texts)), wanted, labels, blend
            ).table.tolist()
        gate = raw.manifest.gate
        if gate and (abuse := [row.text for row in self._labelled if row.known[ABUSE]]):
            # The cascade must not skip what has been taught.
            first = labels.abuse_from(after.scorers[SVM_RF].logits(abuse))
            gate = min(gate, float(first.min()) / 2)
        return {"blends": blends, "gate": gate}
