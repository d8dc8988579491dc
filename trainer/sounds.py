"""How Chinese characters sound."""

from functools import cache

import numpy as np

from elek.models.svm_rf.features import FIRST_HAN, LAST_HAN, Sounds


@cache
def syllable(character: str) -> str:
    """Its commonest reading in pinyin, with no tone."""
    from pypinyin import lazy_pinyin

    return lazy_pinyin(character)[0]


@cache
def table() -> Sounds:
    """A bundle keeps this, so that its scores do not hang on a library's release."""
    heard = [syllable(chr(code)) for code in range(FIRST_HAN, LAST_HAN + 1)]
    return np.unique(heard, return_inverse=True)[1].astype(np.uint16)
