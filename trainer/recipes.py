"""What a recipe can say: which models to train, and with what settings. It is data, never code.

docs/recipes.md describes each setting.
"""

import re
from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, ValidationError
from pydantic.dataclasses import dataclass

from elek.core.errors import SettingsError, describe
from elek.models.bert_lstm.shape import Pooling
from elek.models.svm_rf.features import NO_SOUNDS, Grams
from elek.trainer import sounds

SMALL_ENCODER = (
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    "@e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
)

Splitting = Literal["hash", "stratified"]


def _lengths(value: Any) -> Any:
    if isinstance(value, str):
        found = re.fullmatch(r"([1-8])-([1-8])", value)
        if not found or found[1] > found[2]:
            raise ValueError("give the shortest and the longest, as in 1-2")
        return found.groups()
    return value


_Count = Annotated[int, Field(ge=1)]
_OR_NONE = BeforeValidator(lambda value: None if value == "none" else value)
_Limit = Annotated[_Count | None, _OR_NONE]
_Cap = Annotated[Annotated[int, Field(ge=4)] | None, _OR_NONE]
_Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
_Share = Annotated[float, Field(ge=0, lt=1)]


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """How any network is trained."""

    epochs: _Count = 3
    batch_tokens: _Count = 2048
    batch_rows: _Limit = None
    """If set, a step takes this many rows, in passes of `batch_tokens`."""
    encoder_rate: _Positive = 1e-4
    head_rate: _Positive = 1e-3
    warm_up: Annotated[float, Field(gt=0, lt=1)] = 0.05
    weight_decay: _Share = 0.01
    dropout: _Share = 0.1
    patience: _Limit = None
    """If set, stop after so many epochs without a lower dev loss, and keep the best."""


@dataclass(frozen=True, kw_only=True)
class Encoding(Schedule):
    encoder: str = SMALL_ENCODER
    tokens: _Cap = None
    """Training reads only this many tokens of a window. Scoring reads them all."""


@dataclass(frozen=True, kw_only=True)
class BertLstmRecipe(Encoding):
    pooling: Pooling = "max"
    start: str | None = None
    """A bundle's folder. Training goes on from its network, and ends with the mean of the two."""


@dataclass(frozen=True, kw_only=True)
class Features:
    """TF-IDF over hashed n-grams."""

    unit: Literal["characters", "words"] = "characters"
    ngrams: Annotated[tuple[int, int], BeforeValidator(_lengths)] = (1, 5)
    hash_bits: Annotated[int, Field(ge=8, le=24)] = 20
    fewest_texts: _Count = 2
    """An n-gram that stands in fewer training texts is not used."""
    pinyin: bool = False
    """Among characters, count runs of Chinese syllables as well."""

    @property
    def grams(self) -> Grams:
        heard = sounds.table() if self.pinyin and self.unit == "characters" else NO_SOUNDS
        return Grams(self.unit == "words", *self.ngrams, self.hash_bits, heard)


@dataclass(frozen=True, kw_only=True)
class Sampling(Features):
    smote: Literal["none", "plain", "topics"] = "none"
    similarity: _Share = 0.4


@dataclass(frozen=True, kw_only=True)
class SvmRfRecipe(Sampling):
    cost: _Positive = 1.0
    log_ratios: bool = True
    """Scale each n-gram by how unevenly it falls between the classes, as NB-SVM does."""
    piece: Annotated[Annotated[int, Field(ge=48, le=200_000)] | None, _OR_NONE] = None
    """If set, a window is also read in pieces this wide, and the worst one counts for half."""
    forest_features: _Limit = 10_000
    trees: _Count = 32
    depth: _Limit = None
    leaves: _Cap = 2048
    category_leaves: _Cap = 128
    """The cap on a tree of a multi-label model's category."""
    leaf_rows: _Count = 2
    combine: Literal["stack", "accuracy", "svm", "forest"] = "stack"
    trust: Annotated[float, Field(gt=0, le=1)] = 1.0
    """Scales its fitted weight beside BERT+LSTM in the first output. Dev rows are like the training
    rows, which flatters n-grams.
    """
    search_rows: _Limit = None
    """If set, a grid search on so many rows chooses `cost`, `trees` and `depth`."""


@dataclass(frozen=True, kw_only=True)
class ClassicalRecipe(Sampling):
    estimators: tuple[str, ...]
    """Names in `baselines.classical`. Several are an ensemble."""


@dataclass(frozen=True, kw_only=True)
class RecurrentRecipe(Schedule, Features):
    architecture: Literal["lstm1", "lstm2", "gru", "cnn-lstm"]


@dataclass(frozen=True)
class Recipe:
    """One or both of the product's models, which give a bundle, or else a baseline."""

    bert_lstm: BertLstmRecipe | None = None
    svm_rf: SvmRfRecipe | None = None
    baseline: ClassicalRecipe | RecurrentRecipe | Encoding | None = None
    clean: bool = False
    segment: bool = False
    stop_words: bool = False
    stem: bool = False
    deduplicate: bool = False
    augment: bool = True
    split: Splitting = "hash"
    window: Annotated[int, Field(ge=48, le=200_000)] = 300
    by_sentence: bool = False
    """It takes both models, several labels a row, and no preparation but the normaliser."""
    seed: Annotated[int, Field(ge=0, lt=1 << 31)] = 42

    @property
    def parts(self) -> dict[str, Any]:
        return {name: part for name in _PARTS if (part := getattr(self, name))}

    @property
    def settings(self) -> dict[str, Any]:
        """Every setting, by the name that `changed` takes."""
        return {
            field.name: getattr(owner, field.name)
            for owner in (*self.parts.values(), self)
            for field in fields(owner)
            if field.name not in _PARTS
        }

    def changed(self, settings: Mapping[str, Any]) -> "Recipe":
        """With other values, which may be given as text."""
        if unknown := settings.keys() - (known := self.settings.keys() - {"estimators"}):
            raise SettingsError(
                f"this recipe has no setting {min(unknown)!r}; it has {', '.join(sorted(known))}"
            )

        def own(owner: Any) -> dict[str, Any]:
            return {name: value for name, value in settings.items() if name in vars(owner)}

        try:
            parts = {name: replace(part, **own(part)) for name, part in self.parts.items()}
            return replace(self, **parts, **own(self))
        except ValidationError as error:
            raise SettingsError(f"a setting of the recipe is wrong: {describe(error)}") from error


_PARTS = ("bert_lstm", "svm_rf", "baseline")
