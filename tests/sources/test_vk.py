import pytest

from tests.platforms.vk import Vk, error


def test_a_walls_comments_come_whole_with_their_threads(reading):
    vk = Vk()
    post = vk.post("post")
    roots = [vk.comment(post, f"root {at} " + "long " * 30) for at in range(90)]
    replies = [vk.comment(post, f"reply {at}", roots[at % 12 == 0]) for at in range(96)]
    reader = reading(vk)
    assert sorted(each.id for each in reader.posts) == sorted([post, *roots, *replies])
    assert all(each.text.endswith("long ") for each in reader.posts if each.id in roots)
    late = vk.comment(post, "late", roots[5])
    assert reader.drain() == [(late, "late")]
    assert reader.posts[-1].url == "https://vk.ru/wall-77_101?reply=288&thread=107"


def test_a_post_deleted_between_two_pages_hides_no_other(reading):
    reader = reading(vk := Vk())
    written = {vk.post(f"text {at}") for at in range(100)}
    reader.after_publishing = lambda: vk.wall.pop(0)
    reader.poll()
    assert {post.id for post in reader.posts} == written


def test_a_name_is_taken_out_and_other_linked_words_are_kept(reading):
    vk = Vk()
    vk.post("[id1|Анна Ким], это [club2|сборище идиотов] и [https://example.org|ссылка]")
    assert reading(vk).posts[0].text == "@user, это сборище идиотов и ссылка"


@pytest.mark.parametrize(
    ("failure", "gaps", "arrives"),
    [({"failed": 2}, 0, True), ({"failed": 1, "ts": 2}, 1, False), ({"failed": 3}, 1, False)],
)
def test_long_poll_renews_its_key_and_reports_lost_history(reading, failure, gaps, arrives):
    reader = reading(vk := Vk("communities"))
    vk.post("during")
    vk.fail((200, failure), at="long-poll")
    reader.poll()
    vk.post("after")
    assert [text for _, text in reader.drain()] == ["during"] * arrives + ["after"]
    assert reader.letters == ["gap: VK has lost the events between numbers 0 and 2"] * gaps


@pytest.mark.parametrize(
    ("codes", "state", "least_wait"),
    [
        ((1, 10, 32, 36), "ok", 1),
        ((9,), "ok", 600),
        ((6,), "waiting", 1),
        ((29,), "waiting", 3600),
        ((3, 5, 7, 8, 14, 15, 17, 27, 28, 1117), "stopped", None),
        ((18, 19, 30, 100, 113, 203, 210, 211, 212), "unavailable", 3600),
    ],
)
def test_each_error_gets_its_reaction(reading, codes, state, least_wait):
    reader = reading(vk := Vk())
    for code in codes:
        vk.fail(error(code, vk.token))
        pause = reader.poll()
        waited = reader.stop.waits.pop() if state == "ok" else pause
        assert reader.health.state == state
        assert waited is None if least_wait is None else waited >= least_wait


def test_closed_comments_do_not_close_the_wall(reading):
    reader = reading(vk := Vk())
    vk.comment(vk.post("post"), "hidden")
    vk.fail(error(15), at="getComments")
    assert ([text for _, text in reader.drain()], reader.health.state) == (["post"], "ok")


def test_the_monthly_budget_is_never_passed(reading):
    reader = reading(vk := Vk(), monthly_calls=3)
    for _ in range(5):
        reader.restart(monthly_calls=3)
        reader.poll()
    assert (len(vk.requests), reader.health.state) == (3, "waiting")
    assert "-01 00:00 MSK" in reader.health.detail


def test_the_doctor_names_events_that_are_off(reading):
    vk = Vk("communities")
    vk.enabled_events.remove("wall_reply_edit")
    [finding] = reading(vk, poll=False).feed.check()
    assert (finding.ok, finding.text.endswith("turn on wall_reply_edit")) == (False, True)
