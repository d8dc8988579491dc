"""Other formats than CSV and JSON lines, and the exports that are recognised."""

import gzip
import io
import json

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest

from elek import ElekError
from elek.cli.options import archives
from elek.producers.files import documents
from elek.producers.files.archive import Archive
from elek.producers.files.opening import zstd

ROWS = [{"id": 1, "text": "Сәлем"}, {"id": 2, "text": "你好 \\x41"}]
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS).encode()


def parquet():
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(ROWS), file := io.BytesIO())
    return file.getvalue()


def workbook():
    book = openpyxl.Workbook()
    book.active.append(["Notes only"])
    book.create_sheet("empty")
    sheet = book.create_sheet("posts")
    for row in (["Our export"], [], ["ID", "Text"], *([*row.values()] for row in ROWS)):
        sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def long_window(content):
    packer = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 31})
    return packer.compress(content) + packer.flush()


@pytest.fixture
def read(tmp_path):
    def read(name, content):
        if not isinstance(content, bytes | str):
            content = json.dumps(content, ensure_ascii=False)
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        read.archive = Archive(tmp_path / name)
        return [entry.error or entry.post for entry in read.archive.entries()]

    return read


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", ROWS),
        ("a.json", {"count": 2, "tags": ["x"], "result": {"posts": ROWS}}),
        ("a.json", json.dumps({"data": ROWS}, indent=2)),
        ("a.json", [row["text"] for row in ROWS]),
        ("a.json", LINES),
        ("a.txt", "Сәлем\r\n\r\n你好 \\x41"),
        ("a.txt", "id\ttext\r\n1\tСәлем\r\n2\t你好 \\x41\r\n".encode("utf-16")),
        ("a.txt.gz", gzip.compress("Сәлем\n你好 \\x41\n".encode())),
        ("a.jsonl.gz", gzip.compress(LINES)),
        ("a.zst", zstd.compress(LINES[:22]) + long_window(LINES[22:])),
        ("a.parquet", parquet()),
        ("a.xlsx", workbook()),
    ],
    ids=lambda value: value if isinstance(value, str) and value.startswith("a.") else "",
)
def test_every_format_gives_the_same_posts(read, name, content):
    assert [(post.id, post.text) for post in read(name, content)] == [
        (str(row["id"]), row["text"]) for row in ROWS
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.gz", gzip.compress(LINES)[:-9], "cut short or damaged"),
        ("a.zst", zstd.compress(LINES)[:-3], "cut short or damaged"),
        ("a.parquet", parquet()[:-9], "not a whole Parquet file"),
        ("a.xlsx", workbook()[:-99], "not an Excel workbook"),
        ("a.parquet.gz", gzip.compress(parquet()), "plain file"),
        ("a.json", '[{"text": "a"}, {"text": ', "not valid JSON after item 1"),
        ("a.json", "[" * 10**5, "nested more than 100 deep"),
        ("a.json", {"settings": {"theme": "dark"}}, "no list of texts"),
        ("a.json", '[{"text": "привет"}]'.encode("cp1251"), "--encoding"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_a_damaged_file_is_named(read, name, content, message):
    with pytest.raises(ElekError, match=f"{name}: .*{message}"):
        read(name, content)


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.csv", "text\nso\nif you disagree, comment\nhi\nwell, no\n", 4),
        ("a.csv", "Comments\nid,comment\n1,so\n2,hi\n", 2),
        ("a.json", '{"posts": [{"id": 1}, {"text": "so"}], "comments": [{"text": "hi"}]}', 2),
        ("a.jsonl", '{"tags": []}\n{"text": "so", "replies": [{"text": "hi"}]}\n', 2),
        ("a.json", '{\n"message": "OK", "items": [{"text": "so"}, {"text": "hi"}]}', 2),
    ],
)
def test_no_post_is_taken_for_a_header_or_a_wrapper(read, name, content, expected):
    texts = [post.text for post in read(name, content)]
    assert len(texts) == expected
    assert {"so", "hi"} <= set(texts)


def test_a_folder_is_read_in_order_and_namesakes_stay_apart(tmp_path):
    for name in ("b/posts.csv", "a/posts.csv", "a/photo.jpg", ".git/x.json", "c.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    names = [each.name for each in archives([tmp_path.relative_to(tmp_path)], None, None)]
    assert names == ["a/posts.csv", "b/posts.csv", "c.txt"]


CHAT = r"""{
 "name": "Chat", "type": "public_supergroup", "id": 123,
 "messages": [
  {"id": 1, "type": "service", "actor": "A", "action": "join", "text": ""},
  {"id": 2, "type": "message", "date_unixtime": "1700000000", "from_id": "user42",
   "text": ["you ", {"type": "bold", "text": "idi"}, "ot"]},
  {"id": 3, "type": "unsupported"},
  {"id": 4, "type": "message", "from_id": 42, "text": "bell \x07 and \\x07"},
  {"id": 5, "type": "message", "text": "", "text_entities": [{
   "document_id": stickers/sticker (1).webp
  }]}
 ]
}"""


@pytest.mark.parametrize("chunk", [1, 2, 3, 7, 65536])
@pytest.mark.parametrize("whole", [False, True])
def test_a_telegram_export(read, whole, chunk, monkeypatch):
    monkeypatch.setattr(documents, "_CHUNK", chunk)
    chat = CHAT if chunk > 100 else CHAT.replace("stickers/sticker (1).webp", "null")
    account = '{\n"contacts": {"list": [{"first_name": "A"}]}, "chats": {"list": [%s]}}'
    first, second = read("result.json", account % chat if whole else chat)
    assert (first.text, second.text, read.archive.textless) == ("you idiot", "bell \a and \\x07", 3)
    assert (first.channel, first.id, first.url) == ("-100123", "2", "https://t.me/c/123/2")
    assert (first.author, second.author, first.created_at.year) == ("42", "42", 2023)


VK_POST = {"id": 5, "owner_id": -7, "from_id": 1, "date": 1700000000, "text": "hello"}
VK_REPLY = {
    "id": 9,
    "from_id": 1,
    "date": 1700000000,
    "text": "hello",
    "post_id": 5,
    "owner_id": -7,
}
VK_ROOT = VK_REPLY | {"id": 8, "text": "", "deleted": True, "thread": {"items": [VK_REPLY]}}
REDDIT = {"id": "x1", "author": "a", "subreddit": "news", "created_utc": "1700000000"}
TAKEOUT = "Comment ID,Channel ID,Comment Create Timestamp,Price,Video ID,Comment text\nc1,UCa,2023-11-14T22:13:20+00:00,0,v1,"  # noqa: E501


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        (
            "v.info.json",
            {
                "id": "v1",
                "title": "T",
                "formats": [{"url": "u"}],
                "comments": [{"id": "c1", "parent": "root", "text": "hello", "timestamp": 1.7e9}],
            },
            ("youtube", "v1", "c1"),
        ),
        (
            "comments.json",
            {"cid": "c1", "text": "hello", "channel": "UCa", "time_parsed": 1.7e9 + 0.5},
            ("youtube", "comments.json", "c1"),
        ),
        ("c.csv", "\ufeffcid;text;time_parsed\nc1;hello;1700000000.5", ("youtube", "c.csv", "c1")),
        ("c.csv", TAKEOUT + '"{""text"":""hel""},{""text"":""lo""}"\n\n', ("youtube", "v1", "c1")),
        (
            "c.csv",
            TAKEOUT + '"{""takeoutSegments"":[{""text"":""hello""}]}"',
            ("youtube", "v1", "c1"),
        ),
        (
            "live chats.csv",
            TAKEOUT.replace("Comment", "Live Chat") + '"{""text"":""hello""}"',
            ("youtube", "v1", "c1"),
        ),
        (
            "555.csv",
            "\ufeffid,bid,正文,日期,源微博正文\n\ufeff7\t,B,hello,2023-11-15T06:13:20,other",
            ("weibo", "555.csv", "7"),
        ),
        (
            "s.csv",
            "id,bid,user_id,微博正文,发布时间\n7,,55,hello,2023-11-15 06:13",
            ("weibo", "55", "7"),
        ),
        (
            "w.json",
            {
                "user": {"id": 1},
                "weibo": [
                    {
                        "id": 7,
                        "bid": "B",
                        "text": "<a>hello</a>",
                        "created_at": "2023-11-15T06:13:20",
                    }
                ],
            },
            ("weibo", "w.json", "7"),
        ),
        ("vk.json", {"response": {"count": 1, "items": [VK_POST]}}, ("vk", "-7", "post-5")),
        ("vk.json", [VK_ROOT], ("vk", "-7", "comment-9")),
        ("vk.jsonl", VK_POST | {"comments": {"count": 0}}, ("vk", "-7", "post-5")),
        (
            "RC.zst",
            long_window(json.dumps(REDDIT | {"body": "hello"}).encode()),
            ("reddit", "news", "x1"),
        ),
        (
            "RS.jsonl",
            REDDIT | {"title": "hello", "selftext": "[removed]"},
            ("reddit", "news", "x1"),
        ),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 15 else "",
)
def test_an_export_is_recognised_with_no_flags(read, name, content, expected):
    [post] = read(name, content)
    assert (post.source, post.channel, post.id, post.text) == (*expected, "hello")
    assert abs(post.created_at.timestamp() - 1_700_000_000) < 60
