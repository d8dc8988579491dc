import csv
import re
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from elek import ElekError
from elek.models.normalise import normalise
from elek.models.preparation import Preparation
from elek.models.stemmer import stem
from elek.trainer.corpora import catalogue

EVERYTHING = Preparation(clean=True, segment=True, stop_words=("және", "的"), stem=True)


@pytest.mark.parametrize(
    ("preparation", "text", "expected"),
    [
        (Preparation(clean=True), "<b>Hi</b>&nbsp;you 😀 2 < 3", "hi you 2 3"),
        (Preparation(segment=True), "我们喜欢北京，ok", "我们 喜欢 北京 ok"),
        (Preparation(stop_words=("және",)), "Және сен және мен", "сен мен"),
        (Preparation(stem=True), "Кітаптарымызда iphones", "кітап iphones"),
        (EVERYTHING, "我的朋友 және кітабы", "我 朋友 кітап"),
        (EVERYTHING, "және", ""),
    ],
)
def test_each_step(preparation, text, expected):
    assert preparation.apply(text) == expected


@given(
    st.lists(st.sampled_from([*"<b> ,。的朋友😀", "және", "балалар", "<i>", "&amp;"])).map("".join)
)
def test_offsets_lead_back_into_the_original(text):
    aligned = EVERYTHING.align(text)
    assert aligned.text == EVERYTHING.apply(text) == " ".join(aligned.text.split())
    assert len(aligned.origins) == len(aligned.text)
    assert all(0 <= start < end <= len(text) for start, end in aligned.origins)
    assert Preparation().apply(text) == normalise(text)


@pytest.mark.parametrize(
    "forms",
    [
        "бала балалар баланың балаларға баласы баламен",
        "мектеп мектепте мектебі мектептерден мектебімізге",
        "кел келді келмейді келген келеміз келіп келсе",
    ],
)
def test_inflected_forms_of_a_word_share_a_stem(forms):
    assert len({stem(form) for form in forms.split()[1:]}) == 1
    assert forms.startswith(stem(forms.split()[1]))


def test_the_stemmer_against_the_treebank_and_the_papers_stems(corpora):
    """docs/papers.md gives these figures. Leaving words as they are gets about half."""
    lemmas = [
        (form.lower(), lemma.lower())
        for path in catalogue.fetch("kk_ud_ktb", corpora).glob("*.conllu")
        for form, lemma in re.findall(r"(?m)^\d+\t(\w+)\t(\w+)\t", path.read_text(encoding="utf-8"))
        if form.isalpha()
    ]
    with (catalogue.fetch("kk_bolatbek2025", corpora) / "Data.csv").open(encoding="utf-8") as file:
        rows = [(r["message"].split(), r["message_stemmed"].split()) for r in csv.DictReader(file)]
    stems = [pair for a, b in rows if len(a) == len(b) for pair in zip(a, b, strict=True)]
    for pairs in (lemmas, stems):
        assert sum(stem(word) == wanted for word, wanted in pairs) / len(pairs) > 0.66


def test_a_missing_library_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "rjieba", None)
    with pytest.raises(ElekError, match=r"needs rjieba.*elek\[research\]"):
        Preparation(segment=True).apply("你好")
