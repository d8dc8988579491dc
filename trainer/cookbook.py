"""The recipes that have names: the product's own, and those of the two papers.

Where a paper gives no value, the one here is an assumption, and docs/recipes.md lists it.
"""

import difflib
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Any

from elek.core.errors import SettingsError
from elek.trainer.recipes import (
    BertLstmRecipe,
    ClassicalRecipe,
    Encoding,
    Recipe,
    RecurrentRecipe,
    SvmRfRecipe,
)

_MBERT = "google-bert/bert-base-multilingual-uncased@7cbf9a625e29989f6b9c6c2fa68234c304f7e38f"
_XLM_R = "FacebookAI/xlm-roberta-base@e73636d4f797dec63c3081bb6ed5c7b0bb3f2089"

# Both papers read a text in one piece, and vary nothing.
_PAPER = Recipe(clean=True, augment=False, split="stratified", window=1200)

# Bolatbek, Sagynay, Mussiraliyeva and Yeltay (2025), doi:10.7717/peerj-cs.3027.
_STEMMED = replace(_PAPER, stop_words=True, stem=True)
_WORD_GRAMS: dict[str, Any] = {"unit": "words", "ngrams": (1, 2), "hash_bits": 24}
_SCHEDULE: dict[str, Any] = {
    "epochs": 10,
    "batch_rows": 128,
    "warm_up": 0.1,
    "weight_decay": 0,
    "patience": 1,
}
_FINE_TUNING: dict[str, Any] = _SCHEDULE | {"tokens": 128, "batch_tokens": 1400}
_MEMBERS = ("logistic", "svm", "naive-bayes", "forest", "boosting", "adaboost")
_CLASSICAL = {
    f"bolatbek-{name}": replace(
        _STEMMED, baseline=ClassicalRecipe(estimators=members, fewest_texts=1, **_WORD_GRAMS)
    )
    for name, members in ({name: (name,) for name in _MEMBERS} | {"ensemble": _MEMBERS}).items()
}
_RECURRENT = {
    f"bolatbek-{name}": replace(
        _STEMMED,
        baseline=RecurrentRecipe(
            architecture=name, head_rate=5e-3, dropout=0.5, **_SCHEDULE, **_WORD_GRAMS
        ),
    )
    for name in ("lstm1", "lstm2", "gru", "cnn-lstm")
}
_ENCODERS = {
    "bolatbek-bert": replace(_PAPER, baseline=Encoding(encoder=_MBERT, **_FINE_TUNING)),
    "bolatbek-bert-lstm": replace(
        _PAPER, bert_lstm=BertLstmRecipe(encoder=_MBERT, pooling="last", **_FINE_TUNING)
    ),
    "bolatbek-xlm": replace(_PAPER, baseline=Encoding(encoder=_XLM_R, **_FINE_TUNING)),
}

# Wu et al. (2024): improved SMOTE and SVM-RF.
_SEGMENTED = replace(_PAPER, segment=True, stop_words=True, deduplicate=True)
_WORDS: dict[str, Any] = {"unit": "words", "ngrams": (1, 1)}
_UNTUNED = replace(
    _SEGMENTED,
    svm_rf=SvmRfRecipe(
        log_ratios=False,
        forest_features=None,
        trees=100,
        leaves=None,
        category_leaves=None,
        leaf_rows=1,
        **_WORDS,
    ),
)
_WU_BASELINES = {
    f"wu-{name}": replace(_SEGMENTED, baseline=ClassicalRecipe(estimators=(name,), **_WORDS))
    for name in ("tree", "knn", "gaussian-bayes", "xgboost", "rbf-svm")
}

# With no cascade to keep cheap, or beside a large encoder, longer n-grams are worth their time.
_THOROUGH = SvmRfRecipe(ngrams=(1, 7), cost=2)

RECIPES = {
    "combined": Recipe(
        BertLstmRecipe(), SvmRfRecipe(pinyin=True, piece=72, cost=0.5), by_sentence=True
    ),
    "combined-large": Recipe(
        BertLstmRecipe(encoder=_XLM_R, epochs=4, batch_tokens=1400, encoder_rate=6e-5, warm_up=0.1),
        _THOROUGH,
        augment=False,
        window=1200,
    ),
    "bert-lstm": Recipe(bert_lstm=BertLstmRecipe()),
    "svm-rf": Recipe(svm_rf=_THOROUGH, augment=False),
    **_CLASSICAL,
    **_RECURRENT,
    **_ENCODERS,
    "wu-svm-rf": _UNTUNED.changed({"smote": "topics", "combine": "accuracy", "search_rows": 5000}),
    "wu-stacking": _UNTUNED.changed({"smote": "topics", "combine": "stack"}),
    "wu-svm": _UNTUNED.changed({"combine": "svm"}),
    "wu-forest": _UNTUNED.changed({"combine": "forest"}),
    **_WU_BASELINES,
}

_GRID = [
    f"{name},ngrams={ngrams},stem={stem}"
    for ngrams, stem, name in product(("1-2", "2-2", "2-3"), ("yes", "no"), _CLASSICAL)
]
_ABLATION = [
    f"{name},smote={smote}"
    for smote in ("none", "plain", "topics")
    for name in ("wu-svm", "wu-forest", "wu-svm-rf,search_rows=none", "wu-stacking")
]
GROUPS = {
    "bolatbek": [*_GRID, *_RECURRENT, *_ENCODERS],
    "bolatbek-classical": _GRID,
    "bolatbek-recurrent": [*_RECURRENT],
    "wu": [*_ABLATION, "wu-svm-rf", *(name for name in _WU_BASELINES if name != "wu-rbf-svm")],
}


def named(spec: str) -> Recipe:
    """The recipe of a name and changes to it, as in `bolatbek-svm,stem=no,ngrams=2-3`."""
    name, *changes = (part.strip() for part in spec.split(","))
    if name in GROUPS:
        raise SettingsError(f"{name} is a group of recipes: give it to elek compare")
    if name not in RECIPES:
        near = difflib.get_close_matches(name, [*RECIPES, *GROUPS], n=1)
        raise SettingsError(
            f"there is no recipe {name!r}; "
            + (f"did you mean {near[0]}?" if near else f"choose one of {', '.join(RECIPES)}")
        )
    if wrong := [change for change in changes if "=" not in change]:
        raise SettingsError(f"write a change to a recipe as name=value, not {wrong[0]!r}")
    pairs = (change.split("=", 1) for change in changes)
    return RECIPES[name].changed({key.replace("-", "_"): value for key, value in pairs})


def expand(spec: str) -> Iterator[str]:
    """The members of a group, each with the group's changes; any other recipe as it is."""
    name, comma, changes = spec.partition(",")
    return (member + comma + changes for member in GROUPS.get(name, [name]))
