import itertools
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

import elek
from elek import ElekError, Moderator, Post
from elek.core.records import MAX_TEXT
from elek.models.labels import Labels
from elek.models.language import STEMS, detect
from elek.models.policy import Policy
from elek.trainer.lexicon import kazakh_stems
from elek.workers.cache import MemoryCache
from tests import toy


@pytest.fixture(scope="module")
def moderator(bundle):
    return Moderator.load(bundle)


class Spy:
    def __init__(self, scorer, fails_on=None):
        self.scorer, self.fails_on, self.seen = scorer, fails_on, []

    def logits(self, texts):
        if self.fails_on is not None and any(self.fails_on in text for text in texts):
            raise RuntimeError(f"choked on {texts}")
        self.seen += texts
        return self.scorer.logits(texts)


def spy_on(moderator, name, **options):
    scorers = moderator.ensemble.scorers
    scorers[name] = Spy(scorers[name], **options)
    return scorers[name]


def test_the_public_names():
    assert [getattr(elek, name).__name__ for name in elek.__all__] == elek.__all__


def test_verdicts_come_in_order_with_their_labels(moderator):
    verdicts = moderator.score([toy.CLEAN, toy.INSULT, toy.THREAT])
    assert [(v.id, v.flagged, v.label) for v in verdicts] == [
        ("1", False, "neutral"),
        ("2", True, "bullying"),
        ("3", True, "threat"),
    ]
    assert {v.model for v in verdicts} == {moderator.version}
    assert all(max(v.categories.values()) <= v.score for v in verdicts)


def test_odd_values_get_a_reason_and_never_a_score(moderator):
    odd = ["", " \n", None, float("nan"), 12, b"bytes", "x" * (MAX_TEXT + 1)]
    *refused, broken_pair, bare = moderator.score([*odd, "a\ud83d", "?!"])
    assert [(v.score, v.flagged, bool(v.error)) for v in refused] == [(None, False, True)] * 7
    assert "100,000" in refused[-1].error
    assert None not in (broken_pair.score, bare.score)
    assert moderator.score([]) == []


def test_one_string_is_not_taken_for_a_list_of_letters(moderator):
    with pytest.raises(ElekError, match="list of texts"):
        moderator.score(toy.CLEAN)


def test_an_endless_stream_is_taken_in_batches(moderator):
    verdicts = moderator.stream(itertools.cycle([toy.CLEAN, toy.INSULT]))
    assert sum(v.flagged for v in itertools.islice(verdicts, 3000)) == 1500


@pytest.mark.parametrize("place", [0, 150, 300])
def test_abuse_is_found_anywhere_in_a_long_text(moderator, place):
    filler = [text + ". " for text, label in toy.labelled(700, seed=3) if label == "neutral"][:300]
    text = "".join([*filler[:place], "We KREXX the bus! ", *filler[place:]])
    clean, abusive = moderator.score(["".join(filler), text])
    [span] = abusive.spans
    assert (clean.flagged, clean.spans, abusive.flagged) == (False, [], True)
    assert text[span.start : span.end] == "KREXX"


def test_the_cascade_skips_only_clearly_clean_windows(bundle):
    moderator = Moderator.load(bundle)
    bert = spy_on(moderator, "bert-lstm")
    verdicts = moderator.score([toy.CLEAN, toy.INSULT])
    assert [v.scored_by for v in verdicts] == ["svm-rf", "svm-rf+bert-lstm"]
    assert bert.seen == [toy.INSULT]


def test_without_the_cascade_both_models_read_the_same_windows(bundle, monkeypatch):
    monkeypatch.setenv("ELEK_CASCADE", "false")
    moderator = Moderator.load(bundle, precision="fp32")
    svm, bert = spy_on(moderator, "svm-rf"), spy_on(moderator, "bert-lstm")
    verdicts = moderator.score([toy.CLEAN, f"{toy.CLEAN} " * 50])
    assert {v.scored_by for v in verdicts} == {"svm-rf+bert-lstm"}
    assert svm.seen == bert.seen
    assert len(bert.seen) > 5


def test_a_text_that_breaks_the_model_spoils_no_other(light_bundle):
    moderator = Moderator.load(light_bundle)
    spy_on(moderator, "svm-rf", fails_on="poison")
    clean, poisoned, insult = moderator.score([toy.CLEAN, "secret poison", toy.INSULT])
    assert (clean.error, insult.flagged, poisoned.score) == (None, True, None)
    assert poisoned.error == "the model failed on this text (RuntimeError)"


def test_a_model_that_fails_on_everything_stops_the_work(bundle):
    moderator = Moderator.load(bundle)
    spy_on(moderator, "bert-lstm", fails_on="")
    with pytest.raises(ElekError, match="fails on every text"):
        moderator.score([toy.INSULT])


def test_a_cached_reading_gets_each_posts_own_offsets_and_threshold(light_bundle):
    cache = MemoryCache()
    [first] = Moderator.load(light_bundle, cache=cache).score([toy.INSULT])
    second = Moderator.load(light_bundle, cache=cache)
    [shifted] = second.score([f"... {toy.INSULT.upper()}!"])
    assert second.cache_hits == 1
    assert (shifted.score, shifted.spans[0].start) == (first.score, first.spans[0].start + 4)
    [unsure] = second.score(["we zor"])
    strict = Moderator.load(light_bundle, cache=cache, threshold=(1 + unsure.score) / 2)
    [again] = strict.score(["we zor"])
    assert (unsure.flagged, again.flagged, strict.cache_hits) == (True, False, 1)


def test_another_model_or_cascade_setting_is_never_served_from_the_cache(bundle, light_bundle):
    cache = MemoryCache()
    for ref, cascade in [(bundle, True), (bundle, False), (light_bundle, True)]:
        moderator = Moderator.load(ref, cache=cache, cascade=cascade)
        moderator.score([toy.CLEAN])
        assert moderator.cache_hits == 0


def test_threads_may_share_a_moderator(moderator):
    jobs = [[text for text, _ in toy.labelled(50, seed)] for seed in range(8)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(moderator.score, jobs)) == [moderator.score(job) for job in jobs]


def test_a_repeat_keeps_its_event_id_and_an_edit_gets_a_new_one(moderator):
    post = Post(id="7", channel="chat", text=toy.CLEAN)
    variants = [{"author": "x"}, {"text": toy.INSULT}, {"channel": "other"}, {"id": "07"}]
    first, *rest = moderator.moderate([post, *(post.model_copy(update=v) for v in variants)])
    assert [v.event_id == first.event_id for v in rest] == [True, False, False, False]


def test_labels_follow_the_kind_of_model():
    multi = Policy(Labels(categories=("a", "b")), threshold=0.5)
    assert multi.decide(0.9, {"a": 0.1, "b": 0.2}) == (True, "offensive")
    assert multi.decide(0.9, {"a": 0.1, "b": 0.8}) == (True, "b")
    assert multi.decide(0.4, {"a": 0.4, "b": 0.0}) == (False, "neutral")
    single = replace(multi, labels=Labels(categories=("a", "b"), exclusive=True, harmless="ok"))
    assert single.decide(0.7, {"a": 0.35, "b": 0.35}) == (True, "a")
    assert single.decide(0.3, {"a": 0.2, "b": 0.1}) == (False, "ok")


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Ертең кітапханаға барамын", "kk"),
        ("erteng kitaphanaga baramyn", "kk"),
        ("Bügın aua raiy öte jaqsy", "kk"),
        ("ертен киноға барамыз, короче билет алып кой", "kk"),
        ("кешке уйге кел, шай ишемиз", "kk"),
        ("Yarın kütüphaneye gideceğim", "tr"),
        ("Завтра я піду до бібліотеки", "uk"),
        ("Завтра пойду в библиотеку", "ru"),
        ("明天去图书馆", "zh"),
        ("I am going to the library", "en"),
        ("พรุ่งนี้จะไปห้องสมุด", "th"),
        ("ok lol", "und"),
        ("+1", "und"),
        ("😀\x00\ufffe", "und"),
    ],
)
def test_language(text, language):
    assert detect(text) == language


def test_the_kazakh_stems_are_those_of_the_examples():
    assert STEMS.read_text(encoding="utf-8").split() == kazakh_stems()


def test_a_language_that_the_model_never_saw_is_scored_and_marked(moderator):
    [verdict] = moderator.score(["سأذهب إلى المكتبة غدا"])
    assert (verdict.language, verdict.language_supported, verdict.error) == ("ar", False, None)
