"""Looking for faults in the data itself, which would flatter or cap any model's figures."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import regex
from pydantic import BaseModel
from scipy.stats import binom

from elek.core.agreement import Agreement, agreement
from elek.models.normalise import normalise
from elek.trainer.dataset import Corpus, Row

# Chinese has no spaces, so its tokens are pairs of characters.
_TOKEN = regex.compile(r"(?V1)(?=(\p{Han}{2}))\p{Han}|([\w--\p{Han}]+)")
_SCRIPTS = [regex.compile(rf"\p{{{name}}}+") for name in ("Latin", "Cyrillic", "Han", "N")]
_PURITY = 0.95
_FEWEST_TEXTS = 5
# The chance of listing any token of data that has no such fault.
_FALSE_LEADS = 0.05
_USUALLY = 0.8
_LISTED = 20


class Giveaway(BaseModel):
    """A token that nearly always comes with one label. A slur does, and so does a stray tag."""

    token: str
    label: str
    texts: int
    purity: float
    signs: list[str]
    """What marks it as a tag and not as language."""


class Audit(BaseModel):
    rows: int
    duplicates: int
    """Rows that repeat an earlier one, once both are normalised."""
    conflicts: int
    """Texts that are labelled in contradictory ways."""
    giveaways: list[Giveaway]
    agreement: Agreement | None


class Audited(NamedTuple):
    audit: Audit
    repeated: list[list[Row]]
    """The copies of some texts, conflicts first. `audit` is saved as JSON, and so lacks them."""


def audit(corpus: Corpus) -> Audited:
    copies = defaultdict(list)
    for row in corpus.rows:
        copies[normalise(row.text)].append(row)
    repeated = [rows for rows in copies.values() if len(rows) > 1]
    repeated.sort(key=lambda rows: (_conflict(rows), len(rows)), reverse=True)
    labels = {text: rows[0].label or corpus.labels.harmless for text, rows in copies.items()}
    found = Audit(
        rows=len(corpus.rows),
        duplicates=len(corpus.rows) - len(copies),
        conflicts=sum(map(_conflict, repeated)),
        giveaways=_giveaways(labels),
        agreement=agreement(map(_votes, copies.values())),
    )
    return Audited(found, repeated[:_LISTED])


def _conflict(rows: Sequence[Row]) -> bool:
    facts = {fact for row in rows for fact in row.known.items()}
    return len(facts) > len(dict(facts))


def _tokens(text: str) -> list[str]:
    return [pair or word for pair, word in _TOKEN.findall(text)]


def _giveaways(labels: dict[str, str]) -> list[Giveaway]:
    """`labels` is by distinct normalised text."""
    holders = defaultdict(list)
    for text in labels:
        for token in dict.fromkeys(_tokens(text)):
            holders[token].append(text)
    common = {token: texts for token, texts in holders.items() if len(texts) >= _FEWEST_TEXTS}
    sizes, found = Counter(labels.values()), []
    for token, texts in common.items():
        [(label, count)] = Counter(labels[text] for text in texts).most_common(1)
        if count < _PURITY * len(texts):
            continue
        if binom.sf(count - 1, len(texts), sizes[label] / len(labels)) * len(common) < _FALSE_LEADS:
            purity, signs = count / len(texts), _signs(token, texts)
            found.append(
                Giveaway(token=token, label=label, texts=len(texts), purity=purity, signs=signs)
            )
    return sorted(found, key=lambda each: (-len(each.signs), -each.texts))[:_LISTED]


def _script(text: str) -> int:
    return int(np.argmax([len("".join(script.findall(text))) for script in _SCRIPTS]))


def _signs(token: str, texts: Sequence[str]) -> list[str]:
    own = _script(token)
    tests = {
        "in another script than its text": [own != _script(t.replace(token, "")) for t in texts],
        "starts its text": [text.startswith(token) for text in texts],
        "ends its text": [text.endswith(token) for text in texts],
    }
    return [sign for sign, shown in tests.items() if np.mean(shown) >= _USUALLY]


def _votes(copies: Sequence[Row]) -> dict[str, str]:
    return {annotator: label for row in copies for annotator, label in row.votes.items()}
