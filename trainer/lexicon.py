"""Writes models/kazakh-stems.txt from the package's examples: python -m elek.trainer.lexicon"""

from elek.models import language
from elek.models.normalise import fold
from elek.trainer.corpora import catalogue


def kazakh_stems() -> list[str]:
    """Those of the Kazakh examples that the Russian and the English ones lack."""
    own: set[str] = set()
    others: set[str] = set()
    for row in catalogue.written():
        (own if row.language == "kk" else others).update(language.stems(fold(row.text)))
    return sorted(own - others)


if __name__ == "__main__":
    language.STEMS.write_text("\n".join(kazakh_stems()) + "\n", encoding="utf-8")
