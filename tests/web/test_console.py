"""The console in real Chromium."""

import re
import shutil
from contextlib import ExitStack
from string import Formatter

import pytest
from playwright.sync_api import expect, sync_playwright

from elek.core.clock import now
from elek.core.health import Health
from elek.workers.messages import ENGLISH, MESSAGES
from tests import made, toy
from tests.made import alert
from tests.retraining.conftest import CODED, registry, retrain, teach
from tests.topics import eventually
from tests.web.conftest import TOKEN

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("install Chromium (apt install chromium)")
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
        yield playwright.chromium.launch(executable_path=program, args=quiet)


@pytest.fixture
def visit(browser):
    """Open a link in a new browser. Any error, broken policy or other host fails the test."""
    problems = []
    with ExitStack() as stack:

        def visit(link, **options):
            page = stack.enter_context(browser.new_context(**options)).new_page()
            home = re.match(r"http://[^/]+/", link)[0]
            page.on("pageerror", problems.append)
            page.on("console", lambda said: "Policy" in said.text and problems.append(said.text))
            page.on("request", lambda sent: sent.url.startswith(home) or problems.append(sent.url))
            page.goto(link)
            return page

        yield visit
    assert problems == []


@pytest.fixture
def sign_in(server, visit):
    def sign_in(name="dana", **options):
        page = visit(f"{server.url}/", **options)
        page.fill("[name=name]", name)
        page.fill("[name=token]", TOKEN)
        page.keyboard.press("Enter")
        page.wait_for_url(f"{server.url}/")
        return page

    return sign_in


def texts(page):
    return page.locator(".post .text").all_inner_texts()


def words():
    return [(each["text"], each["label"]) for each in made.records("labels")]


def test_one_key_decides_and_one_undoes(sign_in):
    made.publish(*(alert(n, f"text {n}") for n in range(8)))
    page = sign_in()
    first, second, third, fourth, fifth = texts(page)
    for key in "af2s":
        page.keyboard.press(key)
    expect(page.locator("[role=status]")).to_have_text("Saved: Threat")
    assert words() == [(first, "offensive"), (second, "neutral"), (third, "threat")]
    expect(page.locator(".current .text")).to_have_text(fifth)
    assert fourth not in texts(page)

    page.keyboard.press("u")
    expect(page.locator(".current .text")).to_have_text(third)
    page.keyboard.press("j")
    page.keyboard.press("f")
    assert eventually(lambda: words()[4:]) == [(fifth, "neutral")]
    assert words()[3] == (third, None)


def test_the_queue_is_live_and_shared(sign_in):
    dana = sign_in()
    expect(dana.get_by_text("All clear")).to_be_visible()
    made.publish(*(alert(n, f"text {n}") for n in range(7)))
    expect(dana.locator(".post")).to_have_count(5)
    erlan = sign_in("erlan")
    assert sorted(texts(dana) + texts(erlan)) == [f"text {n}" for n in range(7)]


def test_markup_stays_text_and_spans_count_code_points(sign_in):
    markup = '<img src=x onerror="document.title=1"><script>document.title=1</script>'
    text = f"😀{markup} zorblat."
    span = len(text) - 8, len(text) - 1
    made.publish(alert(1, text, spans=[span], channel=markup, url="javascript:document.title=1"))
    made.publish(alert(2, "linked", url="https://t.me/our_group/2"))
    page = sign_in(markup[:60])
    assert sorted(texts(page)) == ["linked", text]
    assert page.locator("mark").all_inner_texts() == ["zorblat"]
    assert [a.get_attribute("href") for a in page.locator(".post a").all()] == [
        "https://t.me/our_group/2"
    ]
    for _ in range(2):
        page.keyboard.press("a")
    expect(page.get_by_text("All clear")).to_be_visible()
    page.click("text=History")
    expect(page.locator(".text")).to_have_count(2)
    assert page.locator("main img, main script").count() == 0


def test_filters_and_piles(sign_in):
    made.publish(alert(1, "one"), alert(2, "two", channel="-2"))
    made.publish(alert(3, "three", score=0.4, sampled="unsure"))
    page = sign_in()
    page.click("text=Unsure")
    expect(page.locator(".post .text")).to_have_text(["three"])
    page.click("text=Alerts")
    page.click("summary")
    page.select_option("[name=channel]", "-2")
    page.click("text=Apply")
    expect(page.locator(".post .text")).to_have_text(["two"])
    page.click("button.good")
    expect(page.get_by_text("All clear")).to_be_visible()


def test_a_decision_that_was_not_saved_is_shown(sign_in):
    made.publish(alert(1))
    page = sign_in()
    page.route("**/decide", lambda route: route.abort())
    page.keyboard.press("a")
    expect(page.locator("#trouble")).to_be_visible()
    expect(page.locator(".post")).to_have_count(1)


def test_history_takes_a_second_opinion(sign_in):
    made.publish(alert(1), made.label(alert(1), "threat", "erlan"))
    page = sign_in()
    page.click("text=History")
    page.click("button:text-is('Fine')")
    expect(page.get_by_text("disputed")).to_be_visible()
    page.click("text=Retract")
    expect(page.locator("article .chip")).to_have_text(["Threat"])


def test_the_overview_and_its_box(sign_in, server):
    made.publish(*(made.verdict(n, score=0.9 if n < 2 else 0.1) for n in range(8)))
    made.publish(alert(1), made.label(alert(1), "threat"))
    server.backend.store.save_health(
        Health(source="vk:wall", state="failing", detail="HTTP 502", polled=now())
    )
    page = sign_in()
    page.click("text=Overview")
    expect(page.locator(".figure b")).to_have_text(["8", "2", "100%", "—"])
    expect(page.locator(".entry")).to_contain_text(["HTTP 502"])
    page.fill("textarea", toy.INSULT)
    page.click("text=Score it")
    expect(page.locator("#tried .chip.bad")).to_have_text("Bullying")
    assert len(made.rows("verdicts")) == 8


def test_versions_are_compared_promoted_and_rolled_back(configure, serving, visit):
    configure(trainer={"ask": True})
    teach()
    name, server = retrain().version.name, serving()
    page = visit(f"{server.url}/login#name=dana&key={TOKEN}")
    page.click("text=Models")
    expect(page.locator("article td", has_text=CODED).first).to_be_visible()
    page.click("text=Promote")
    expect(page.locator("article .chip")).to_have_text("Current")
    assert registry().line()[-1] == name
    page.click("text=Roll back")
    expect(page.locator("article .chip")).to_have_text("Ready")


@pytest.mark.parametrize("language", MESSAGES)
def test_every_page_fits_a_phone_in_every_language(sign_in, server, language):
    made.publish(alert(1, "x" * 500, channel="y" * 200), made.verdict(1, channel="y" * 200))
    made.publish(made.label("z" * 500, "threat", "w" * 100))
    page = sign_in(locale=language, viewport={"width": 340, "height": 700})
    for name in ("queue", "overview", "history", "models"):
        page.goto(f"{server.url}/{name.removeprefix('queue')}")
        assert page.title().startswith(MESSAGES[language](name))
        assert page.evaluate("document.documentElement.scrollWidth") <= 340, name


def test_language_and_theme_are_remembered(sign_in, server):
    page = sign_in(color_scheme="dark")

    def background():
        return page.evaluate("getComputedStyle(document.body).backgroundColor")

    dark = background()
    page.click("#theme")
    page.select_option("#language", "zh")
    expect(page.locator("footer")).to_contain_text(MESSAGES["zh"]("translated"))
    page.goto(f"{server.url}/docs")
    expect(page.get_by_role("heading", name="/v1/score")).to_be_visible()
    assert background() != dark


def test_the_translations_are_whole():
    def shape(messages):
        parse = Formatter().parse
        return {
            key: {part[1] for part in parse(text)} - {None} for key, text in messages.texts.items()
        }

    assert all(shape(messages) == shape(ENGLISH) for messages in MESSAGES.values())


def test_the_demo_opens_with_its_sample_and_touches_nothing(spawn, visit, configure, tmp_path):
    configure(database="sqlite:///mine.db", sinks=[{"type": "file", "path": "mine.jsonl"}])
    process = spawn("demo", "--serve", "--port", 0)
    page = visit(eventually(lambda: re.search(r"Open (\S+)", process.log.read_text()), 300)[1])
    expect(page.locator(".post")).to_have_count(5)
    process.terminate()
    assert process.wait(60) == 0
    assert not [*tmp_path.glob("mine*"), *tmp_path.glob("home")]
