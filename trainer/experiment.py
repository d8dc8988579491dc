"""From a corpus and a recipe to a model and its report. `elek train` is one such experiment."""

import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from elek.core.errors import InputError
from elek.core.extras import optional
from elek.core.settings import Settings
from elek.models.blend import Blend
from elek.models.bundle import Bundle
from elek.models.ensemble import SVM_RF, Ensemble, Scorer
from elek.models.moderator import Moderator
from elek.models.normalise import normalise
from elek.models.preparation import Preparation
from elek.trainer import augment, checks, metrics
from elek.trainer.audit import Audited, audit
from elek.trainer.baselines.classical import Classical
from elek.trainer.baselines.networks import Neural
from elek.trainer.dataset import Corpus, Dataset, Row, distinct, stratified
from elek.trainer.evaluate import Report, evaluate
from elek.trainer.fit_svm_rf import fit_svm_rf
from elek.trainer.journal import Journal, Size
from elek.trainer.recipes import ClassicalRecipe, Recipe
from elek.trainer.report import pages
from elek.trainer.run import Run
from elek.trainer.scored import Scored
from elek.trainer.train import calibrate, train

# Together these cost less than half of the fit itself.
_CURVE_SHARES = (1 / 16, 1 / 8, 1 / 4)
_CURVE_ROWS = 2000

log = logging.getLogger(__name__)


@cache
def _stop_words() -> tuple[str, ...]:
    """Kazakh from qaznltk; Russian, Chinese and English from Stopwords ISO."""
    words = {
        *optional("qaznltk", "research").get_stop_words(),
        *optional("stopwordsiso", "research").stopwords(["ru", "zh", "en"]),
    }
    return tuple(sorted({normalise(word) for word in words} - {""}))


def preparation_of(recipe: Recipe) -> Preparation:
    stop_words = _stop_words() if recipe.stop_words else ()
    return Preparation(
        clean=recipe.clean, segment=recipe.segment, stop_words=stop_words, stem=recipe.stem
    )


@dataclass(frozen=True)
class Outcome:
    report: Report
    metrics: pages.Metrics
    scored: Scored


class Bench:
    """One corpus, split once, for any number of recipes."""

    def __init__(self, corpus: Corpus, first: Recipe) -> None:
        if first.split == "stratified" and not corpus.is_split:
            corpus = replace(corpus, rows=stratified(corpus.rows, first.seed))
        self.corpus = replace(corpus, is_split=True)
        self._prepared: dict[Preparation, Dataset] = {}

    @cached_property
    def _audited(self) -> Audited:
        return audit(self.corpus)

    def dataset(self, recipe: Recipe) -> Dataset:
        preparation = preparation_of(recipe)
        if preparation not in self._prepared:
            rows, labels = self.corpus.rows, self.corpus.labels
            self._prepared[preparation] = Dataset.of(rows, labels, preparation)
        data = self._prepared[preparation]
        return replace(data, train=distinct(data.train)) if recipe.deduplicate else data

    def run(self, name: str, recipe: Recipe, folder: Path, *, curve: bool) -> Outcome:
        """`curve` also fits a model that has no epochs on parts of the training side."""
        data = self.dataset(recipe)
        sides = {"train": len(data.train), "dev": len(data.dev), "test": len(data.test)}
        run = Run(data, recipe, folder, Journal(recipe=name, settings=recipe.settings, rows=sides))
        run.start()
        if not data.test:
            raise InputError("too few rows: none is left on the test side, for the report")
        log.info("%s: %d rows to train on, %d for dev, %d for test", name, *sides.values())

        began = time.monotonic()
        fitted = _fit_baseline(run) if recipe.baseline else train(run)
        run.journal.seconds += time.monotonic() - began

        dev = _dev_beside(data.test, self.corpus)
        if isinstance(fitted, Bundle):
            # The report is of the model as it was trained, whatever elek.toml sets for serving.
            settings = Settings.load().model_copy(update={"threshold": None, "cascade": True})
            moderator = Moderator.load(folder, settings=settings)
            name, ensemble = moderator.version, moderator.ensemble
            scored = [Scored.served(moderator, rows) for rows in (data.test, dev)]
        else:
            ensemble = fitted
            scored = [
                Scored.read(fitted, rows, [data.preparation.apply(row.text) for row in rows])
                for rows in (data.test, dev)
            ]
        if curve and not run.journal.epochs:
            run.journal.sizes = _learning_curve(run, ensemble)
        report = evaluate(name, *scored)
        measured = pages.write(folder, report, scored[0], self.corpus, self._audited, run.journal)
        run.clear_checkpoints()
        return Outcome(report, measured, scored[0])


def measure(model: str | None, corpus: Corpus, folder: Path, *, checked: bool = False) -> Outcome:
    """Report on a finished model: by the test side if the corpus is split, or else by all of it."""
    moderator = Moderator.load(model)
    rows = corpus.side("test") if corpus.is_split else corpus.rows
    test, dev = (Scored.served(moderator, side) for side in (rows, _dev_beside(rows, corpus)))
    if not test.rows:
        raise InputError("there is no row to measure on")
    report = evaluate(moderator.version, test, dev)
    report.checks = checks.run(moderator, test) if checked else None
    journal = pages.journal_of(moderator.bundle)
    return Outcome(report, pages.write(folder, report, test, corpus, audit(corpus), journal), test)


def _dev_beside(test: Sequence[Row], corpus: Corpus) -> list[Row]:
    """The dev rows that choose a threshold for these test rows."""
    tested = {row.corpus for row in test} if corpus.is_split else set()
    return [row for row in corpus.side("dev") if row.corpus in tested]


def _alone(scorer: Scorer, run: Run, blend: Blend | None = None) -> Ensemble:
    labels = run.data.labels
    unchanged = Blend(np.array([[1], [0]], np.float32))
    return Ensemble({SVM_RF: scorer}, {SVM_RF: blend or unchanged}, labels, run.recipe.window, 0)


def _fit_baseline(run: Run) -> Ensemble:
    """A network is calibrated as BERT+LSTM is, so that the two differ in their design alone."""
    recipe = run.recipe.baseline
    assert recipe
    if isinstance(recipe, ClassicalRecipe):
        return _alone(Classical.fit(recipe, run), run)
    network = Neural.fit(recipe, run)
    blends, _ = calibrate({SVM_RF: network}, run)
    return _alone(network, run, blends[SVM_RF])


def _learning_curve(run: Run, whole: Ensemble) -> list[Size]:
    data, recipe = run.data, run.recipe
    shuffled, dev = (augment.draw(distinct(side), 0, vary=False) for side in (data.train, data.dev))
    shuffled = [replace(row, weight=1) for row in distinct(shuffled)]

    def size(ensemble: Ensemble, rows: int) -> Size:
        sides = shuffled[:rows][:_CURVE_ROWS], dev[:_CURVE_ROWS]
        scored = (Scored.read(ensemble, side, [row.text for row in side]) for side in sides)
        return Size(rows, *(metrics.macro_f1(each)[0] for each in scored))

    sizes = []
    for rows in (int(share * len(shuffled)) for share in _CURVE_SHARES):
        part = Run(replace(data, train=shuffled[:rows]), recipe, run.folder)
        try:
            part.start()
            log.info("learning curve: %d rows", rows)
            if svm_rf := recipe.svm_rf:
                fitted = _alone(fit_svm_rf(replace(svm_rf, search_rows=None), part), part)
            else:
                fitted = _fit_baseline(part)
            sizes.append(size(fitted, rows))
        except InputError:
            continue  # Too few rows for a point.
    return [*sizes, size(whole, len(data.train))]
