"""elek, a streaming content moderator for Kazakh, Russian, Chinese and English.

>>> import elek
>>> [verdict] = elek.Moderator.load().score(["Have a good day"])
>>> verdict.flagged
False
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from elek.core.errors import ElekError
    from elek.core.records import Alert, Post, Verdict
    from elek.models.moderator import Moderator

__all__ = ["Alert", "ElekError", "Moderator", "Post", "Verdict"]

_HOMES = {"ElekError": "elek.core.errors", "Moderator": "elek.models.moderator"}


def __getattr__(name: str) -> Any:
    # On first use, so that importing one light module does not load the models.
    if name not in __all__:
        raise AttributeError(f"module 'elek' has no attribute {name!r}")
    return getattr(import_module(_HOMES.get(name, "elek.core.records")), name)
