import csv
import json
import signal
import subprocess
import sys

import pyarrow.parquet
import pytest

from elek import Moderator, Verdict
from elek.cli import display
from tests import toy
from tests.topics import eventually


@pytest.fixture(autouse=True)
def _toy_model(light_bundle, monkeypatch):
    monkeypatch.setenv("ELEK_MODEL", str(light_bundle))


def test_one_verdict_a_row_in_order_and_the_same_as_the_librarys(elek, tmp_path):
    rows = toy.labelled(2500)
    done = elek("score", toy.write_csv(tmp_path / "posts.csv", rows))
    printed = [Verdict.model_validate_json(line) for line in done.stdout.splitlines()]
    expected = Moderator.load().score(text for text, _ in rows)
    assert [(v.id, v.score) for v in printed] == [(v.id, v.score) for v in expected]
    assert "2,500 rows" in done.stderr


def test_standard_input_with_a_broken_row(elek):
    lines = [json.dumps({"text": toy.INSULT}), "{oops", '{"text": ""}', '{"text": "a\\ud83d"}']
    done = elek("score", "-", stdin="\n".join(lines))
    verdicts = [json.loads(line) for line in done.stdout.splitlines()]
    assert [v["score"] is None for v in verdicts] == [False, True, True, False]
    assert verdicts[1]["error"].startswith("stdin line 2: not valid JSON")


def test_csv_output_holds_no_formula(elek, tmp_path):
    posts = toy.write_csv(tmp_path / "posts.csv", [("=1+1", toy.THREAT)], header="id,text")
    elek("score", posts, "-o", "out.csv")
    [row] = csv.DictReader((tmp_path / "out.csv").read_text().splitlines())
    assert (row["id"], row["flagged"], row["label"]) == ("'=1+1", "true", "threat")
    assert float(row["categories.threat"]) > 0.5


def test_nothing_is_overwritten_unasked(elek, tmp_path):
    posts = toy.write_csv(tmp_path / "posts.csv", toy.labelled(3))
    assert "is an input" in elek("score", posts, "-o", "posts.csv", "--overwrite", status=1).stderr
    (tmp_path / "out.jsonl").write_text("precious")
    assert "--overwrite" in elek("score", posts, "-o", "out.jsonl", status=1).stderr
    elek("score", posts, "-o", "out.jsonl", "--overwrite")
    assert len((tmp_path / "out.jsonl").read_text().splitlines()) == 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["score"], "give files"),
        (["score", "missing.csv"], "there is no file missing.csv"),
        (["score", "--text", "x", "-o", "out.docx"], "must end in one of"),
        (["run"], "nothing to read"),
        (["worker"], "set ELEK_KAFKA"),
        (["train", "-", "--recipe", "magic", "-o", "out"], "there is no recipe 'magic'"),
    ],
)
def test_a_mistake_gets_one_line(elek, arguments, message):
    [line] = elek(*arguments, status=1).stderr.splitlines()
    assert message in line


def test_a_post_cannot_drive_the_terminal():
    table = display.verdict_table(header=False)
    display.add_verdict(table, Verdict(id="\x1b[2J"), "[red]a[/b] \x1b]0;title\x07 \u202e :x:")
    with display.out.capture() as shown:
        display.out.print(table)
    assert "[red]a[/b]" in shown.get()
    assert not {"\x1b", "\x07", "\u202e"} & set(shown.get())


def test_help_waits_for_no_heavy_library():
    check = (
        "import sys, elek.cli.app; print(sorted({'numpy', 'pydantic', 'kafka'} & {*sys.modules}))"
    )
    assert subprocess.check_output([sys.executable, "-c", check], text=True).strip() == "[]"


@pytest.mark.parametrize("suffix", ["jsonl", "json", "csv", "tsv", "parquet"])
def test_each_format_of_a_result_can_keep_the_inputs_columns(elek, tmp_path, suffix):
    lines = [{"text": toy.INSULT, "likes": 3, "id": "a"}, {"text": "", "note": "=1+1", "likes": -4}]
    elek(
        "score",
        "-",
        "--keep-columns",
        "-o",
        f"out.{suffix}",
        stdin="\n".join(map(json.dumps, lines)),
    )
    assert [path.name for path in tmp_path.glob("out*")] == [f"out.{suffix}"]
    path = tmp_path / f"out.{suffix}"
    if suffix == "parquet":
        first, second = pyarrow.parquet.read_table(path).to_pylist()
        assert (first["input.likes"], second["input.note"], second["score"]) == (3, "=1+1", None)
        assert first["spans"] == [{"start": 8, "end": 15}]
    elif suffix.endswith("sv"):
        content = path.read_text(encoding="utf-8-sig").splitlines()
        _, second = csv.DictReader(content, delimiter="," if suffix == "csv" else "\t")
        assert (second["input.likes"], second["input.note"], second["score"]) == ("-4", "'=1+1", "")
    else:
        content = path.read_text()
        rows = json.loads(content) if suffix == "json" else map(json.loads, content.splitlines())
        assert [row["input"] for row in rows] == lines


@pytest.mark.parametrize("changed", [False, True])
def test_a_killed_job_resumes_unless_its_input_changed(elek, spawn, tmp_path, changed):
    files = [toy.write_csv(tmp_path / f"{name}.csv", toy.labelled(15_000)) for name in "ab"]
    first, spool = spawn("score", *files, "-o", "out.parquet"), tmp_path / "out.parquet.partial"
    eventually(lambda: spool.exists() and spool.stat().st_size)
    first.send_signal(signal.SIGSTOP)
    assert "another elek is writing" in elek("score", *files, "-o", "out.parquet", status=1).stderr
    first.kill()
    first.wait()
    assert not (tmp_path / "out.parquet").exists()
    with spool.open("ab") as file:
        file.write(b'{"id":"half a li')
    if changed:
        toy.write_csv(files[0], toy.labelled(15_000, seed=1))

    done = elek("score", *files, "-o", "out.parquet")
    assert ("resuming after" in done.stderr, "30,000 rows" in done.stderr) == (not changed, True)
    table = pyarrow.parquet.read_table(tmp_path / "out.parquet", columns=["channel", "id"])
    expected = [
        {"channel": f"{name}.csv", "id": str(at + 1)} for name in "ab" for at in range(15_000)
    ]
    assert table.to_pylist() == expected


def test_a_pipe_without_a_header_is_one_text_a_line(elek):
    done = elek("score", "-", stdin=f"{toy.CLEAN}, yes\n{toy.INSULT}\n")
    assert [json.loads(line)["flagged"] for line in done.stdout.splitlines()] == [False, True]
