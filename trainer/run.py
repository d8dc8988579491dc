"""One recipe on one dataset."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from elek.core.errors import InputError
from elek.trainer import augment
from elek.trainer.dataset import Dataset, Row, targets
from elek.trainer.journal import Journal
from elek.trainer.recipes import Recipe

CHECKPOINT = "network-{}.pt"

_FEWEST_ROWS = 2


@dataclass(frozen=True)
class Run:
    """What a fit works from, and where it leaves checkpoints and notes."""

    data: Dataset
    recipe: Recipe
    folder: Path
    journal: Journal = field(default_factory=Journal)

    def start(self) -> None:
        """Refuse data that nothing can be learnt from, and make the folder."""
        labels, wanted = self.data.labels, targets(self.data.train, self.data.labels)
        sides = self.data.train, self.data.dev, self.data.test
        if len(found := {row.label for side in sides for row in side}) == 1:
            raise InputError(
                f"every row has the label {found.pop() or labels.harmless!r}, "
                "and training needs at least two classes"
            )
        for name, column in zip(labels.names, wanted.T, strict=True):
            inside, outside = (column == 1).sum(), (column == 0).sum()
            if min(inside, outside) < _FEWEST_ROWS:
                raise InputError(
                    f"too few rows to learn {name!r}: the training side has {inside} with that "
                    f"label and {outside} without, and needs {_FEWEST_ROWS} of each"
                )
        if not self.data.dev:
            raise InputError("too few rows: none is left on the dev side, for calibration")
        self.folder.mkdir(parents=True, exist_ok=True)

    def flat_rows(self) -> Sequence[Row]:
        """For a model that has no epochs: one draw as it is, and the rows that varying changes."""
        plain = augment.draw(self.data.train, self.recipe.seed, vary=False)
        if not self.recipe.augment:
            return plain
        texts = {row.text for row in self.data.train}
        varied = augment.draw(self.data.train, self.recipe.seed, vary=True)
        varied += augment.retyped(plain, self.recipe.seed)
        return plain + [row for row in varied if row.text not in texts]

    def calibration_rows(self) -> Sequence[Row]:
        """Dev as training saw its own side: the same mix, variations and balance of classes."""
        rows = self.data.dev
        if self.recipe.settings.get("smote", "none") != "none":
            # Or calibration would put back the imbalance that SMOTE took out.
            counts = Counter(row.label for row in rows)
            most = max(counts.values())
            rows = [replace(row, weight=row.weight * most / counts[row.label]) for row in rows]
        return augment.draw(rows, self.recipe.seed, vary=self.recipe.augment)

    def clear_checkpoints(self) -> None:
        for checkpoint in self.folder.glob(CHECKPOINT.format("*")):
            checkpoint.unlink()
