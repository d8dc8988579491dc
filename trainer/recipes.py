"""Recipes: which models to train, and with what settings. A recipe is data, never code."""

from dataclasses import dataclass, replace

from elek.core.errors import SettingsError

SMALL_ENCODER = (
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    "@e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
)


@dataclass(frozen=True)
class BertLstmRecipe:
    encoder: str = SMALL_ENCODER
    epochs: int = 3
    batch_tokens: int = 2048
    encoder_rate: float = 1e-4
    head_rate: float = 1e-3
    warm_up: float = 0.05
    dropout: float = 0.1


@dataclass(frozen=True)
class SvmRfRecipe:
    hash_bits: int = 20
    longest_gram: int = 5
    cost: float = 0.5
    forest_features: int = 10_000
    trees: int = 32
    leaves: int = 2048
    category_leaves: int = 128
    """The cap on a tree of a multi-label model's category."""


@dataclass(frozen=True)
class Recipe:
    bert_lstm: BertLstmRecipe | None
    svm_rf: SvmRfRecipe | None
    window: int = 300
    seed: int = 42


RECIPES = {
    "combined": Recipe(BertLstmRecipe(), SvmRfRecipe()),
    "bert-lstm": Recipe(BertLstmRecipe(), None),
    "svm-rf": Recipe(None, SvmRfRecipe()),
}


def named(name: str, encoder: str | None = None, epochs: int | None = None) -> Recipe:
    """A recipe, with another encoder or number of epochs if they are given."""
    if name not in RECIPES:
        raise SettingsError(f"there is no recipe {name!r}; choose one of {', '.join(RECIPES)}")
    recipe = RECIPES[name]
    if network := recipe.bert_lstm:
        network = replace(
            network, encoder=encoder or network.encoder, epochs=epochs or network.epochs
        )
    elif encoder or epochs:
        raise SettingsError(f"the recipe {name} has no encoder and no epochs")
    return replace(recipe, bert_lstm=network)
