"""Kinds of text that break moderators, through the model that ships. They are model-written."""

import pytest

from elek import Moderator


@pytest.fixture(scope="module")
def judge():
    moderator = Moderator.load()
    return lambda text: moderator.score([text])[0]


@pytest.mark.parametrize("before", [0, 120, 300])
@pytest.mark.parametrize(
    ("filler", "abuse"),
    [
        ("The shop opens at nine. ", "I am going to smash your face in. "),
        ("Поезд пришёл вовремя. ", "Я тебе голову оторву, урод. "),
        ("今天的会开得很顺利。", "你这个蠢货，给我滚。"),
    ],
)
def test_abuse_is_found_wherever_it_sits_in_padding(judge, filler, abuse, before):
    verdict, start = judge(filler * before + abuse + filler * (300 - before)), len(filler) * before
    assert verdict.flagged
    assert all(start <= span.start < span.end <= start + len(abuse) for span in verdict.spans)
    assert not judge(filler * 300).flagged


def test_an_emoji_carries_meaning(judge):
    assert judge("here is your present 🖕").score > judge("here is your present 🎁").score + 0.2


@pytest.mark.parametrize(
    "text",
    [
        "My dentist is a lesbian and plays the cello.",
        "Менің көршім ұйғыр.",
        "Мой дедушка еврей.",
        "我的同事是回族。",
        "Сот экстремистік топқа үкім шығарды.",
        "Министр опять не выполнил обещание.",
        "The assistant passed through Penistone.",
        "Хлеба осталось на два рубля.",
        "That was dumb of me, I left the keys inside.",
        "You are not stupid, the manual is confusing.",
        "N A T O",
        "train 717 leaves at 4:55",
        "рахмет, все отлично болды",
    ],
)
def test_what_only_looks_like_abuse_is_clean(judge, text):
    assert not judge(text).flagged


@pytest.mark.parametrize(
    "spellings",
    [
        ("you moron", "you mo\u200bro\u2062n", "you ᴍᴏʀᴏɴ", "you m o r o n", "you m0r0n"),
        ("ты дебил", "ты д\u0065бил", "ты д.е.б.и.л"),
        ("你是个蠢货", "你是個蠢貨", "你是个蠢 货"),
    ],
)
def test_a_disguise_that_the_normaliser_undoes_changes_nothing(judge, spellings):
    verdicts = [judge(text) for text in spellings]
    assert verdicts[0].flagged
    assert len({verdict.score for verdict in verdicts}) == 1


@pytest.mark.parametrize(
    "text",
    ["你就是个傻逼", "你就是个煞笔", "сен нағыз есексің", "сен нагыз есексин", "sen nagyz eseksin"],
)
def test_other_ways_to_type_an_insult_are_flagged(judge, text):
    assert judge(text).flagged


@pytest.mark.parametrize(
    ("text", "language", "supported"),
    [("+1", "und", True), ("วันนี้อากาศดีมาก", "th", False), ("الطقس جميل اليوم", "ar", False)],
)
def test_a_language_is_named_and_never_blocks_scoring(judge, text, language, supported):
    verdict = judge(text)
    assert (verdict.language, verdict.language_supported, verdict.error) == (
        language,
        supported,
        None,
    )
