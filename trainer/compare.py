"""Several recipes on one split. A second run keeps those that are finished."""

import hashlib
import logging
import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from elek.core.errors import SettingsError
from elek.models.bundle import MANIFEST
from elek.trainer import metrics
from elek.trainer.dataset import Corpus
from elek.trainer.experiment import Bench
from elek.trainer.recipes import Recipe
from elek.trainer.report import pages, tables
from elek.trainer.report.pages import Compared, Comparison, Metrics

_FINISHED = "finished.json"
_LONGEST_FOLDER = 120

log = logging.getLogger(__name__)


class _Finished(BaseModel):
    basis: str
    """The SHA-256 of the rows, their split and the recipe."""
    macro_f1: list[float | None]
    """On the test rows, then on each resample of them."""


def compare(corpus: Corpus, recipes: Mapping[str, Recipe], folder: Path, *, overwrite: bool) -> str:
    """Each recipe gets a folder of its own. The split is the first one's. Gives a table."""
    bench = Bench(corpus, next(iter(recipes.values())))
    rows = hashlib.sha256(repr(bench.corpus).encode()).hexdigest()
    results, draws = {}, []
    for number, (name, recipe) in enumerate(recipes.items(), 1):
        own = folder / _folder_name(name)
        basis = hashlib.sha256(f"{rows} {recipe}".encode()).hexdigest()
        marker = own / _FINISHED
        finished = _Finished.model_validate_json(marker.read_bytes()) if marker.exists() else None
        if overwrite or not finished:
            log.info("recipe %d of %d", number, len(recipes))
            marker.unlink(missing_ok=True)
            (own / MANIFEST).unlink(missing_ok=True)
            scored = bench.run(name, recipe, own, curve=False).scored
            finished = _Finished(basis=basis, macro_f1=metrics.macro_f1(scored).tolist())
            marker.with_suffix(".partial").write_text(finished.model_dump_json())
            marker.with_suffix(".partial").replace(marker)
        elif finished.basis != basis:
            raise SettingsError(
                f"{own} is from other rows or settings; add --overwrite to replace it"
            )
        results[name] = own.name, Metrics.model_validate_json((own / pages.METRICS).read_bytes())
        draws.append(np.array(finished.macro_f1, float))

    comparison = Comparison(
        recipes={
            name: Compared(folder=own, gain=gain, metrics=measured)
            for (name, (own, measured)), gain in zip(
                results.items(), metrics.gains(draws), strict=True
            )
        }
    )
    pages.write_comparison(folder, comparison)
    return tables.measures("Recipe", [(name, measured) for name, (_, measured) in results.items()])


def _folder_name(recipe: str) -> str:
    plain = re.sub(r"[^\w,=.-]", "_", recipe)
    if len(plain) <= _LONGEST_FOLDER:
        return plain
    return f"{plain[:_LONGEST_FOLDER]}-{hashlib.sha256(recipe.encode()).hexdigest()[:8]}"
