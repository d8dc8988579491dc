"""Thresholds, lists, and the command that suggests a threshold."""

import json
import re
import subprocess
import tomllib

import pytest

from elek import ElekError, Moderator, Post
from elek.core.policy_settings import WordList
from elek.core.settings import Settings
from elek.core.store import queue
from elek.models.bundle import DEFAULT
from elek.models.labels import Labels
from elek.models.lists import Matcher
from elek.models.normalise import normalise
from elek.models.policy import Policy
from elek.trainer import thresholds
from elek.workers.inference import Sampler
from tests import made, toy
from tests.topics import eventually

pytestmark = pytest.mark.usefixtures("own_topics")


@pytest.mark.parametrize(
    ("score", "categories", "channel", "language", "flagged"),
    [
        (0.6, {"bullying": 0.6}, None, "ru", False),
        (0.4, {"threat": 0.3}, None, "ru", True),
        (0.4, {"threat": 0.1}, None, "ru", False),
        (0.8, {"bullying": 0.8}, "rough", "en", False),
        (0.8, {"bullying": 0.8}, "rough", "ru", True),
        (0.8, {"bullying": 0.8, "threat": 0.5}, "rough", "en", True),
    ],
)
def test_the_first_threshold_that_fits_counts(score, categories, channel, language, flagged):
    entries = [
        {"categories": ["Threat"], "threshold": 0.3},
        {"channels": ["rough"], "languages": ["en"], "threshold": 0.9},
    ]
    policy = Policy.of(Labels(categories=("bullying", "threat")), 0.7, Settings(thresholds=entries))
    assert policy.decide(score, categories, channel, language)[0] == flagged


@pytest.mark.parametrize(
    ("word", "text", "found"),
    [
        ("cat", "Concatenate the CAT!", ["cat"]),
        ("green tea", "gr33n... t.e.a and green teapots", ["green tea"]),
        ("кабач*", "Кабачкам и кабакам", ["кабачкам"]),
        ("茄子", "又来一个茄 子啊", ["茄子"]),
        ("🍆", "have a 🍆", ["eggplant"]),
    ],
)
def test_what_a_list_matches(word, text, found):
    matcher, read = Matcher(WordList(name="a", action="block", words=[word])), normalise(text)
    assert [read[start:end] for start, end in matcher.find(read)] == found


def test_lists_overrule_the_model_and_are_named():
    lists = [
        {"name": "club", "action": "allow", "words": ["zorblat united", "green tea"]},
        {
            "name": "drinks",
            "action": "block",
            "words": ["tea"],
            "label": "threat",
            "channels": ["a"],
        },
    ]
    moderator = Moderator.load(lists=lists)

    def judged(text, channel="a"):
        [verdict] = moderator.moderate([Post(id="1", text=text, channel=channel)])
        spans = [text[span.start : span.end] for span in verdict.spans]
        return verdict.flagged, verdict.rule, round(verdict.score), spans

    assert judged("we… 😀 T\u200bEA here") == (True, "block:drinks", 0, ["T\u200bEA"])
    assert judged("we tea here", "b") == judged("green tea here") == (False, None, 0, [])
    assert judged("the cat Zorblat United again") == (False, "allow:club", 1, [])
    assert judged("Zorblat United we krexx the bus")[:2] == (True, None)


def test_an_allowed_phrase_excuses_no_other_sentence_of_a_long_post():
    about = ["the bus", "the rain", "our garden", "the library", "the market", "my cousin"]
    filler = " ".join(f"I was thinking about {each} for most of the day." for each in about)
    text = f"Good morning! {filler} Shut up, moron. {filler}"
    lists = [{"name": "a", "action": "allow", "words": ["good morning"]}]
    assert [Moderator.load(DEFAULT, lists=own).score([text])[0].flagged for own in ([], lists)] == [
        True,
        True,
    ]


def test_unsure_samples_go_by_a_channels_own_threshold():
    policy = Moderator.load(
        threshold=0.9, thresholds=[{"threshold": 0.4, "channels": ["a"]}]
    ).policy
    verdicts = (made.verdict(1, score=0.3, channel=name) for name in "ab")
    assert [Sampler(unsure=True).reason(each, policy) for each in verdicts] == ["unsure", None]


def test_a_blocked_post_waits_for_review():
    made.publish(made.alert(1).model_copy(update={"rule": "block:a"}))
    with made.open_store() as store:
        assert len(queue.claim(store.database, "dana", queue.Filters(), ()).alerts) == 1


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"thresholds": [{"threshold": 0.5, "categories": ["treat"]}]}, "no label 'treat'"),
        ({"thresholds": [{"threshold": 0.5, "channel": "a"}]}, "the nearest one is 'channels'"),
        ({"lists": [{"name": "a", "action": "block", "words": ["https://a.example"]}]}, "links"),
    ],
)
def test_a_rule_that_could_never_act_is_refused(keys, message):
    with pytest.raises(ElekError, match=message):
        Moderator.load(**keys)


def test_a_running_process_follows_the_file(configure, spawn, tmp_path):
    process = spawn("run", "-", stdin=subprocess.PIPE)

    def post(text):
        process.stdin.write(json.dumps({"text": text}).encode() + b"\n")
        process.stdin.flush()
        eventually(lambda: text in process.log.read_text())

    post(toy.INSULT)
    configure(lists=[{"name": "drinks", "action": "block", "words": ["tea"]}])
    eventually(lambda: "read anew" in process.log.read_text())
    post("warm tea")
    (tmp_path / "elek.toml").write_text("[[lists")
    eventually(lambda: "earlier thresholds and lists go on" in process.log.read_text())
    post("green tea")


def test_a_threshold_for_a_number_of_alerts_or_a_precision():
    scores = [at / 1000 for at in range(1000)]
    assert tomllib.loads(thresholds.for_alerts(scores, 100, 2000)) == {"threshold": 0.95}
    abusive = [score >= 0.9 or (score >= 0.6 and at % 2 == 0) for at, score in enumerate(scores)]
    assert tomllib.loads(thresholds.for_precision(scores, abusive, 0.75)) == {"threshold": 0.8}
    with pytest.raises(ElekError, match="give 20,000"):
        thresholds.for_alerts(scores, 1, 2000)
    with pytest.raises(ElekError, match=r"the best is 0\.00"):
        thresholds.for_precision(scores, [False] * 1000, 0.5)


def test_the_command_takes_the_rate_from_the_posts_times(elek, tmp_path):
    rows = [(*row, str(1_700_000_000 + 432 * at)) for at, row in enumerate(toy.labelled(401))]
    file = toy.write_csv(tmp_path / "feed.csv", rows, "text,label,created_at")
    assert re.search(
        r"of 20[01] posts\.\nthreshold = ", elek("threshold", file, "--alerts-a-day", 120).stdout
    )
    assert "recall 1.00" in elek("threshold", file, "--precision", 0.95).stdout
    untimed = toy.write_csv(tmp_path / "untimed.csv", toy.labelled(50))
    assert "--posts-a-day" in elek("threshold", untimed, "--alerts-a-day", 5, status=1).stderr
