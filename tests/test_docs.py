"""The manual's examples run, its links lead somewhere, and its generated pages are current."""

import re
import runpy
import shlex
import tomllib
from pathlib import Path

import pytest
import typer

from elek.cli.app import app
from elek.core.settings import Settings

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


@pytest.mark.parametrize("name", ["README.md", "docs/scoring.md"])
def test_the_python_examples_run(name, capsys):
    [example] = blocks(ROOT / name, "python")
    exec(example, {})
    assert "True" in capsys.readouterr().out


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
