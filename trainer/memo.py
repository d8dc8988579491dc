"""Recipes that are compared often share a costly step. It is then taken once."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar, cast

import joblib
from cachetools import LRUCache, cached

_P = ParamSpec("_P")
_R = TypeVar("_R")


def remembered(most: int) -> Callable[[Callable[_P, _R]], Callable[_P, _R]]:
    """Keep the last results by the content of their arguments, which may be matrices."""
    keep = cached(LRUCache(most), key=lambda *given, **named: joblib.hash((given, named)))
    return cast(Callable[[Callable[_P, _R]], Callable[_P, _R]], keep)
