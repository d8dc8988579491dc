import csv
import io
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from elek import ElekError
from elek.producers.files.archive import Archive
from elek.producers.files.source import ArchiveSource

CLEAN = 'id,text\n007,"Сәлем, әлем"\n8,"two\nlines"\n'
EXPECTED = [("007", "Сәлем, әлем"), ("8", "two\nlines")]


@pytest.fixture
def read(tmp_path):
    def read(content, name="posts.csv", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(Archive(tmp_path / name, **options).entries())

    return read


def texts(entries):
    return [(entry.post.id, entry.error or entry.text) for entry in entries]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.encode("utf-16"),
        'id;text\r\n007;Сәлем, әлем\r\n8;"two\nlines"',
        'ID\tComment \n007\tСәлем, әлем\n8\t"two\nlines"\n',
        'id,text,,\n\n007,"Сәлем, әлем",,\n,,,\n8,"two\nlines",,\n\n',
        "Export of 1 May, all channels\n\n" + CLEAN,
        "Comments\n" + CLEAN,
        "sep=,\n" + CLEAN,
        '"id", "text"\n007, "Сәлем, әлем"\n8, "two\nlines"\n',
        '{"id":"007","text":"Сәлем, әлем"}\n\n{"ID":8,"Message":"two\\nlines"}',
    ],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(read, content):
    assert texts(read(content)) == EXPECTED


def test_a_row_without_an_id_gets_its_number_and_the_file_as_channel(read):
    entries = read("text\nfirst, with a comma\n\nsecond\n")
    assert texts(entries) == [("1", "first, with a comma"), ("2", "second")]
    assert entries[0].post.channel == "posts.csv"


def test_ids_lose_no_digits(read):
    assert read('{"id": 9007199254740993, "text": "x"}')[0].post.id == "9007199254740993"


def test_a_stray_quote_swallows_no_rows(read):
    entries = read('id,text\n1,"never closed\n2,plain\n3,"said" he\n4,"fine, really"\n')
    assert [entry.post.id for entry in entries] == ["1", "2", "3", "4"]
    assert texts(entries)[1::2] == [("2", "plain"), ("4", "fine, really")]


def test_a_broken_row_has_its_line_and_the_rest_go_on(read):
    lines = [
        b'{"text":"a"}',
        b"{oops",
        b"",
        b"[1]",
        b'{"text":null}',
        b'{"text":"\xff"}',
        b"[" * 10**5,
    ]
    entries = read(b"\n".join([*lines, b'{"text":"b"}']), "posts.jsonl")
    assert [entry.origin[-1] for entry in entries if entry.error] == ["2", "4", "5", "6", "7"]
    assert [entry.text for entry in entries if not entry.error] == ["a", "b"]


def test_extra_cells_are_an_error_and_not_a_cut_text(read):
    [entry] = read("id,text\n1,kind words, then abuse\n")
    assert "3 cells under 2 columns" in entry.error


@pytest.mark.parametrize("date", ["01/02/2024", "45366.42"])
def test_an_unreadable_date_does_not_cost_the_verdict(read, caplog, date):
    [entry] = read(f"id,text,created_at\n5,hello,{date}\n")
    assert (entry.error, entry.post.id, entry.post.created_at) == (None, "5", None)
    assert "line 2: created_at" in caplog.text


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("Title\nwho;what\na;b\n", {}, "choose one of 'who', 'what' with --text-column"),
        ("body,comment\na,b\n", {}, "several columns could be the text"),
        (CLEAN, {"text_column": "txt"}, "there is no column 'txt'"),
        ("text\nпривет\nкак дела\n".encode("cp1251"), {}, "--encoding cp1251"),
        (CLEAN, {"encoding": "klingon"}, "no encoding 'klingon'"),
        ("\n", {}, "the file is empty"),
    ],
)
def test_a_file_that_cannot_be_read_names_the_cause(read, content, options, message):
    with pytest.raises(ElekError, match=message):
        read(content, **options)


def test_a_named_column_and_encoding(read):
    content = "谁,说了什么\n甲,你好\n".encode("gbk")
    assert texts(read(content, text_column="说了什么", encoding="gbk")) == [("1", "你好")]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.text("ab ,;\"\t\n\r'|ә字"), min_size=1), st.sampled_from(",;\t|"))
def test_whatever_a_csv_or_json_writer_wrote_is_read_back(read, written, separator):
    expected = [(f"p{at}", text) for at, text in enumerate(written)]
    file = io.StringIO()
    csv.writer(file, delimiter=separator).writerows([("id", "text"), *expected])
    assert texts(read(file.getvalue())) == expected
    lines = [json.dumps({"id": id_, "text": text}) for id_, text in expected]
    assert texts(read("\n".join(lines))) == expected


def test_a_cursor_resumes_an_unchanged_file_and_restarts_a_changed_one(tmp_path):
    path = tmp_path / "posts.csv"
    path.write_text("text\n" + "hello\n" * 1500)
    source = ArchiveSource(Archive(path))
    first, second = source.pages(None)
    assert list(source.pages(first.cursor)) == [second]
    assert list(source.pages(second.cursor)) == []
    path.write_text("text\nother\n")
    assert [len(page.items) for page in source.pages(second.cursor)] == [1]


def test_thousands_of_digits_are_a_text_in_a_string_and_an_error_outside_one(read):
    digits = "1234567890" * 500
    assert texts(read(f'[\n{{"text": "{digits}"}}]', "a.json")) == [("1", digits)]
    with pytest.raises(ElekError, match="not valid JSON after item 0"):
        read(f'[\n{{"text": "a", "n": {digits}}}]', "a.json")
