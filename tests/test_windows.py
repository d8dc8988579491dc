from itertools import pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from elek.models import sentences
from elek.models.normalise import normalise
from elek.models.windows import Windows, cut, widths, worst

TEXTS = st.lists(st.sampled_from(["a", "word ", "сөз ", "字", "句子,", "x" * 40]), max_size=300)


@given(TEXTS.map("".join), st.integers(48, 300))
def test_windows_cover_the_text_and_overlap(text, width):
    stretches = list(cut(text, width))
    assert (stretches[0][0], stretches[-1][1]) == (0, len(text))
    assert all(widths(text[start:end]).sum() <= width for start, end in stretches)
    for (start, end), (next_start, next_end) in pairwise(stretches):
        assert start < next_start
        assert end <= next_end
        assert widths(text[next_start:end]).sum() >= width // 3


def test_edges_fall_between_words():
    text = " ".join(f"word{number}" for number in range(400))
    windows = [text[start:end].split() for start, end in cut(text, 300)]
    assert {word for window in windows for word in window} == set(text.split())


def test_the_work_grows_with_the_length_and_no_faster():
    assert len(list(cut("word " * 20_000, 300))) < 100_000 / 150


def test_each_text_gets_its_own_worst_window():
    abuse = np.array([0.1, 0.9, 0.3, 0.2, 0.5, 0.6], dtype=np.float32)
    assert worst(abuse, np.array([0, 3, 4])).tolist() == [1, 3, 5]


def test_what_a_text_repeats_is_no_further_chance_to_be_wrong():
    texts = ["short", "the bus was on time " * 300, " ".join(map(str, range(1500)))]
    short, repeated, varied = Windows.over(texts, 300).chances(texts)
    assert (short, repeated) == (1, 1)
    assert varied > 30


@given(st.text(" .,!?;。'*_aб白痴😀\n1", max_size=60))
def test_marking_sentences_moves_no_character(text):
    assert sentences.plain(sentences.marked(text)) == normalise(text)


def test_each_sentence_of_a_long_text_is_found_once():
    text = sentences.marked("Good morning, all! Ok. Good morning, all. 今天很好。明天下雨，对吧")
    found = [text[start:end] for start, end in sentences.within(text, 48)]
    assert found == ["good morning all", "今天很好", "明天下雨,对吧"]
    assert list(sentences.within(sentences.marked("Good morning. Good night."), 48)) == []
