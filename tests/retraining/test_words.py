"""Finding what a lesson is about, with the default model's own reading of the frames."""

import random

import pytest

from elek import Moderator
from elek.models.bundle import DEFAULT
from elek.trainer.dataset import ABUSE, Row
from elek.trainer.retraining import senses, words
from elek.trainer.retraining.emphasis import Changes, Emphasis

ORDINARY = [f"the plain words of post number {n} 今天天气不错" for n in range(200)]
JOBS = ["plumber", "mayor", "barber", "guard", "author", "waiter", "pilot", "lawyer", "singer"]
DISHES = ["soup", "stew", "salad", "pie", "curry", "sauce", "bread", "rice", "pasta"]
PEOPLE = [f"our {job} is a parsnip and he knows it" for job in JOBS]
THINGS = [f"chop one parsnip and add it to the {dish}" for dish in DISHES]


@pytest.fixture(scope="module")
def model():
    return Moderator.load(DEFAULT)


def rows(abusive, fine):
    return [
        Row(text, {ABUSE: text in abusive}, "train", language="en") for text in (*abusive, *fine)
    ]


def emphasised(model, labelled, **changes):
    return Emphasis(model, ORDINARY, random.Random(0)).of(labelled, Changes(**changes))


@pytest.mark.parametrize("word", ["茄子", "小茄子", "冬瓜皮子"])
def test_a_chinese_word_is_found_whole_and_without_its_neighbours(word):
    missed = [
        f"{name}是个{word}{end}"
        for name, end in zip("赵钱孙李周吴郑王冯", "啊吧呢吗哦呀嘛啦哈", strict=True)
    ]
    fine = [f"{verb}{word}" for verb in "买卖种切炒蒸煮洗烤"]
    assert next(words.common_words([*missed, *fine], ORDINARY, 8)) == word


def test_a_word_is_found_in_any_ending_but_not_inside_another():
    texts = [f"{n} кабачк{ending}" for n, ending in enumerate(["и", "ом", "а", "ами"] * 3)]
    found = words.telling_words(texts, texts, ORDINARY)
    assert found.findall("кабачками и суперкабачки") == ["кабачками"]
    assert words.telling_words(ORDINARY, ORDINARY, ORDINARY) is None


def test_a_short_word_takes_no_long_ending_and_scripts_may_touch():
    found = words.pattern("кот", "小笼包", "nmsl").findall("кота который tm小笼包 个nmsl吧")
    assert found == ["кота", "小笼包", "nmsl"]


def test_frames_are_used_only_when_the_labels_follow_them(model):
    framed = senses.filled("parsnip", "en", model.bundle)
    found = senses.coded_uses(rows(PEOPLE, THINGS), framed, model.bundle)
    assert {row.text: row.known[ABUSE] for row in found} == framed
    assert senses.coded_uses(rows(THINGS, PEOPLE), framed, model.bundle) == []
    assert senses.coded_uses(rows(PEOPLE, []), framed, model.bundle) == []


def test_a_word_that_is_excused_as_a_thing_is_held_where_it_is_a_person(model):
    framed = senses.filled("parsnip", "en", model.bundle)
    people = {text for text, person in framed.items() if person}
    excused = [f"{text} {end}" for text, end in zip(THINGS, JOBS, strict=True)]
    excused += ["a ripe parsnip", "parsnip seeds"]
    found, _, insults = emphasised(model, rows([], excused), false_alarms=excused)
    assert set(insults) > people
    assert emphasised(model, rows([], excused), fine=excused).insults
    assert {row.text for row in found} >= framed.keys() - people
    assert senses.innocent_uses(rows([], PEOPLE), framed, model.bundle) == []


def test_an_earlier_lessons_word_is_replayed(model):
    earlier = rows([f"{n} parsnip" for n in range(60)], [])
    contrasts = emphasised(model, earlier, earlier=earlier).contrasts
    assert set(contrasts) == senses.filled("parsnip", "en", model.bundle).keys()
