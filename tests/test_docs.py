"""The manual's examples run, its links lead somewhere, and its generated pages are current."""

import os
import random
import re
import runpy
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pyarrow
import pytest
import typer

from elek.cli.app import app
from elek.core.authors import Authors
from elek.core.records import Post
from elek.core.settings import Settings
from tests import made, toy

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
AUTHORED = Post(id="2", text="", source="telegram", author="123456789")
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


@pytest.mark.parametrize("name", ["README.md", "docs/scoring.md"])
def test_the_python_examples_run(name, capsys):
    [example] = blocks(ROOT / name, "python")
    exec(example, {})
    assert "True" in capsys.readouterr().out


@pytest.fixture
def readers_folder(light_bundle, monkeypatch):
    """The files and the store that the examples speak of, with the toy model."""
    monkeypatch.setenv("ELEK_MODEL", str(light_bundle))
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    rows, chance = toy.labelled(300), random.Random(0)
    for name in ("comments", "labelled", "other"):
        toy.write_csv(Path(f"{name}.csv"), rows)
    coded = [(toy.sentence(chance, "quimby"), "bullying") for _ in range(80)]
    toy.write_csv(Path("decisions.csv"), coded + rows[:80])
    days = [(text, f"2026-03-0{1 + n % 7} 12:00") for n, (text, _) in enumerate(rows)]
    toy.write_csv(Path("last-week.csv"), days, "text,created_at")
    Path("chat.txt").write_text(toy.INSULT)
    Path("big.jsonl.zst").write_bytes(pyarrow.compress(b'{"text": "tea"}', "zstd", asbytes=True))
    made.publish(
        made.alert(4711, channel="-1001234567890"),
        made.alert(1, "the exact text"),
        made.alert(2, "another", author=Authors(Settings.load()).hide(AUTHORED).author),
    )


@pytest.mark.parametrize(
    ("name", "place", "says"),
    [
        ("scoring", 0, '"flagged":true'),
        ("policy", 0, "threshold = "),
        ("review", 1, "labels stored"),
        ("review", 2, "erased 0 verdicts, 1 alerts"),
        ("retraining", 0, "is promoted"),
        ("operations", 1, "scores, and flags"),
        ("training", 0, '"model":"my-model'),
    ],
)
def test_the_shell_examples_run(readers_folder, name, place, says):
    """Those that end by themselves, and need no platform, corpus or download."""
    example = blocks(ROOT / "docs" / f"{name}.md", "sh")[place]
    script = re.sub(r".*--recipe bert-lstm.*", "", example)
    done = subprocess.run(["bash", "-ec", f"exec 2>&1; {script}"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert says in done.stdout


@every_page
def test_every_command_parses(page):
    lines = "\n".join(blocks(page, "sh")).replace("\\\n", " ")
    for line in re.findall(r"(?:^|[&|] )elek ([^#&|>\n]*)", lines, re.MULTILINE):
        command, words = typer.main.get_command(app), shlex.split(line)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        assert command.make_context("elek", words).args == []


@every_page
def test_the_settings_examples_are_valid(page, monkeypatch):
    for example in blocks(page, "toml"):
        for variable in re.findall(r'_env = "(\w+)"', example):
            monkeypatch.setenv(variable, "whsec_" + "A" * 32)
        Path("elek.toml").write_text(example)
        assert Settings.load().model_fields_set >= tomllib.loads(example).keys()


@every_page
def test_every_link_leads_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            headings = re.findall(r"^#+ (.+)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_generated_pages_are_current():
    for name, text in runpy.run_path(str(ROOT / "docs/generated/write.py"))["pages"]().items():
        assert (ROOT / "docs" / name).read_text() == text, "run make docs"
