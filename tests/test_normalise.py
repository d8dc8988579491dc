import pytest
from hypothesis import given
from hypothesis import strategies as st

from elek.models.normalise import align, normalise

TRICKY = st.text(
    st.one_of(st.characters(), st.sampled_from(" .,@*'$10aioдиі\u0306\u200b\ud83d白癡🖕ﷺİ")),
    max_size=60,
)


@pytest.mark.parametrize(
    ("disguised", "plain"),
    [
        ("you are an id\u2062i\u2068o\u200bt", "you are an idiot"),
        ("you 𝐢𝐝𝐢𝐨𝐭", "you idiot"),
        ("you ɪᴅɪᴏᴛ", "you idiot"),
        ("you 🅸🅳🅸🅾🆃", "you idiot"),
        ("you i̶d̶i̶o̶t̶", "you idiot"),
        ("ты иди\u006fт", "ты идиот"),
        ("you idi\u043et", "you idiot"),
        ("you i d i o t", "you idiot"),
        ("ты и.д.и.о.т", "ты идиот"),
        ("你这个白 痴", "你这个白痴"),
        ("you 1d10t", "you idiot"),
        ("你這個白癡", "你这个白痴"),
        ("и\u0306", "й"),
        ("  WELL,\n\twell!!! ", "well well"),
        ("@someone look https://example.org/a?b=c", "look"),
        ("[id42|Аня], привет", "привет"),
        ("见 https://example.org/a你好", "见你好"),
        ("a\ud83d", "a"),
    ],
)
def test_a_disguise_reads_as_the_plain_text(disguised, plain):
    assert normalise(disguised) == plain


@pytest.mark.parametrize(
    "text",
    [
        "бүгін кітап оқыдым",
        "жиһаз",
        "мой мои үй",
        "bus 455 mp3",
        "iphoneға",
        "а я в школе",
        "don't",
    ],
)
def test_ordinary_spelling_is_left_alone(text):
    assert normalise(text) == text


def test_emoji_become_words():
    assert normalise("for you 🖕🖕🏽") == "for you middle finger"
    assert normalise("for you 🌷") == "for you tulip"


@pytest.mark.parametrize(
    ("text", "word", "original"),
    [
        ("Oh, 😀 you ID\u200bIOT!", "idiot", "ID\u200bIOT"),
        ("@bob ты и.д.и.о.т, да", "идиот", "и.д.и.о.т"),
        ("ﬁne… 白 癡。", "白痴", "白 癡"),
    ],
)
def test_offsets_lead_back_to_the_original(text, word, original):
    aligned = align(text)
    at = aligned.text.index(word)
    start, end = aligned.original(at, at + len(word))
    assert text[start:end] == original


@given(TRICKY)
def test_aligning_gives_the_same_text_with_ordered_offsets(text):
    aligned = align(text)
    assert aligned.text == normalise(text)
    assert len(aligned.origins) == len(aligned.text)
    assert all(0 <= start < end <= len(text) for start, end in aligned.origins)
    assert aligned.origins == sorted(aligned.origins)


@given(TRICKY)
def test_the_result_is_tidy_utf8(text):
    normalised = normalise(text)
    assert normalised.encode().decode() == " ".join(normalised.split())
