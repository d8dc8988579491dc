"""One reader a corpus. Each turns the files as published into rows, keeping to what the corpus
labels: whatever it does not annotate stays unknown.

Weights balance the mix, so that no register or language drowns another.
"""

import ast
import csv
import html
import io
import json
import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from elek.trainer.dataset import ABUSE, Row, Split, split_by_hash, train_or_dev

CATEGORIES = (
    "bullying",
    "racism",
    "violent_extremism",
    "national_extremism",
    "discrimination",
    "sexism",
    "threat",
)
KAZAKH_CLASSES = {
    "bullying": "bullying",
    "racism": "racism",
    "violent": "violent_extremism",
    "nazism": "national_extremism",
}
HARMLESS = dict.fromkeys((ABUSE, *CATEGORIES), False)
_NOT_HATE = dict.fromkeys((ABUSE, "discrimination", "racism", "sexism"), False)
_HATE = {ABUSE: True, "discrimination": True}


def _table(path: Path, delimiter: str = ",") -> Iterator[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        yield from csv.DictReader(file, delimiter=delimiter)


def own_table(path: Path) -> Iterator[list[str]]:
    """The rows of one of the package's files, which have tabs and no quoting."""
    return (line.split("\t") for line in path.read_text(encoding="utf-8").splitlines()[1:])


def _official(folder: Path, *names: str) -> Iterator[tuple[Split, dict[str, str]]]:
    splits: tuple[Split, ...] = ("train", "dev", "test")
    for split, name in zip(splits[-len(names) :], names, strict=True):
        for cells in _table(folder / name):
            yield split, cells


def bolatbek_as_published(folder: Path) -> Iterator[tuple[str, str | None]]:
    """Each text, and its category if it has one."""
    for cells in _table(folder / "Data.csv"):
        yield cells["message"], KAZAKH_CLASSES.get(cells["label_name"])


def without_tags(text: str) -> str:
    """Some violent rows of that corpus end in an English tag that gives the label away."""
    return re.sub(r"\b(?:propaganda|radicalization|recruitment)\b", "", text)


def bolatbek(folder: Path) -> Iterator[Row]:
    for text, category in bolatbek_as_published(folder):
        known = HARMLESS
        if category:
            known = {ABUSE: True} | {name: name == category for name in KAZAKH_CLASSES.values()}
            known |= _HATE if category == "racism" else {}
        yield Row(without_tags(text), known, split_by_hash(text))


def kazsandra(folder: Path) -> Iterator[Row]:
    """Positive reviews only: negative ones are sometimes rude."""
    for name in ("03_pc_train_rus", "04_pc_valid"):
        with (
            zipfile.ZipFile(folder / f"{name}.zip") as archive,
            archive.open(f"{name}.csv") as file,
        ):
            for cells in csv.DictReader(io.TextIOWrapper(file, encoding="utf-8", newline="")):
                split = "test" if "valid" in name else split_by_hash(cells["text"])
                if cells["label"] == "1" and (split != "test" or "valid" in name):
                    yield Row(cells["text"], HARMLESS, split, 0.3)


def kaznerd(folder: Path) -> Iterator[Row]:
    for block in (folder / "IOB2_valid.txt").read_text(encoding="utf-8").strip().split("\n\n"):
        text = " ".join(line.rsplit(" ", 1)[0] for line in block.splitlines())
        yield Row(text, HARMLESS, split_by_hash(text), 0.6)


def kazqad(folder: Path) -> Iterator[Row]:
    """Questions and the sentences of their passages, all on the passage's side."""
    texts: dict[str, Split] = {}
    for line in next(folder.glob("*.jsonl")).read_bytes().splitlines():
        item = json.loads(line)
        for text in (item["question"], *re.split(r"(?<=\w{3}[.!?])\s+", item["context"])):
            texts[text] = split_by_hash(item["context"])
    return (Row(text, HARMLESS, split, 0.7) for text, split in texts.items() if text.strip())


def _sentences(folder: Path) -> Iterator[str]:
    for path in sorted(folder.glob("*.conllu")):
        yield from re.findall(r"^# text = (.+)$", path.read_text(encoding="utf-8"), re.MULTILINE)


def treebank(folder: Path) -> Iterator[Row]:
    return (Row(text, HARMLESS, split_by_hash(text), 1.5) for text in _sentences(folder))


def held_out_treebank(folder: Path) -> Iterator[Row]:
    return (Row(text, HARMLESS, "test") for text in _sentences(folder))


def cold(folder: Path) -> Iterator[Row]:
    """An offensive row takes its categories from its topic: race, gender or region. The training
    labels are partly model-made, so they weigh less.
    """
    for split, cells in _official(folder, "train.csv", "dev.csv", "test.csv"):
        topic = {"racism": cells["topic"] == "race", "sexism": cells["topic"] == "gender"}
        yield Row(cells["TEXT"], _HATE | topic if cells["label"] == "1" else HARMLESS, split, 0.6)


def russe(folder: Path) -> Iterator[Row]:
    """Toxic comments with their neutral rewrites, on one side. The published dev is the test."""
    for name in ("train.tsv", "dev.tsv"):
        for cells in _table(folder / name, "\t"):
            toxic = cells["toxic_comment"]
            split = "test" if name == "dev.tsv" else train_or_dev(toxic)
            yield Row(toxic, {ABUSE: True}, split)
            for number in "123":
                if rewrite := cells[f"neutral_comment{number}"]:
                    yield Row(rewrite, HARMLESS, split, 0.5)


def vk(folder: Path) -> Iterator[Row]:
    for cells in _table(folder / "russian_distorted_toxicity.tsv", "\t"):
        # Masking mentions before the hash gives a masked copy of the file the same splits.
        text = re.sub(r"\[(id|club)\d+\|[^\]]*\]", r"[\g<1>1|Имя]", cells["comments"])
        if text.strip():
            known = {ABUSE: True} if cells["toxicity"] == "1" else HARMLESS
            yield Row(text, known, split_by_hash(text), 2)


def dynahate(folder: Path) -> Iterator[Row]:
    names: dict[Split, str] = {"train": "train_20000_rs1", "dev": "dev_500", "test": "test_2000"}
    for split, name in names.items():
        # Unquoted cells hold bare carriage returns, which would end a row.
        content = (folder / f"{name}.csv").read_bytes().decode().replace("\r", " ")
        for cells in csv.DictReader(io.StringIO(content)):
            yield Row(cells["text"], _HATE if cells["label"] == "1" else _NOT_HATE, split)


def davidson(folder: Path) -> Iterator[Row]:
    """Its "offensive" class is mostly any swearing and over-flags dialect, so it weighs little."""
    classes = {"0": (_HATE, 1.0), "1": ({ABUSE: True}, 0.12), "2": (HARMLESS, 0.8)}
    for cells in _table(folder / "labeled_data.csv"):
        known, weight = classes[cells["class"]]
        yield Row(html.unescape(cells["tweet"]), known, split_by_hash(cells["tweet"]), weight)


def edos(folder: Path) -> Iterator[Row]:
    """ "Not sexist" can still be abusive, so that stays unknown. A test row has only categories."""
    splits: dict[str, Split] = {"train": "train", "dev": "dev", "test": "test"}
    for cells in _table(folder / "edos_labelled_aggregated.csv"):
        sexist = cells["label_sexist"] == "sexist"
        known = {"sexism": sexist}
        if sexist:
            known |= {"discrimination": True, "threat": cells["label_category"].startswith("1.")}
            known |= {ABUSE: True} if cells["split"] != "test" else {}
        text = re.sub(r"\[(?:URL|USER)\]", " ", cells["text"])
        yield Row(text, known, splits[cells["split"]], 1 if sexist else 0.25)


def hatemoji(folder: Path) -> Iterator[Row]:
    for split, cells in _official(folder, "train.csv", "validation.csv", "test.csv"):
        hate = _HATE | {"threat": cells["type"] == "threateninglanguage"}
        yield Row(cells["text"], hate if cells["label_gold"] == "1" else _NOT_HATE, split, 0.6)


def hatexplain(folder: Path) -> Iterator[Row]:
    classes = {0: _HATE, 1: HARMLESS, 2: {ABUSE: True}}
    for split, cells in _official(folder, "df_val_processed.csv", "df_test_processed.csv"):
        marks = ast.literal_eval(cells["annotators"])
        [(label, _)] = Counter(marks["label"]).most_common(1)
        pairs = zip(marks["annotator_id"], marks["label"], strict=True)
        votes = {f"HateXplain {annotator}": str(mark) for annotator, mark in pairs}
        tokens = [token for token in ast.literal_eval(cells["post_tokens"]) if token[:1] != "<"]
        yield Row(" ".join(tokens), classes[label], split, votes=votes)


def surge(folder: Path) -> Iterator[Row]:
    for cells in _table(folder / "toxicity_en.csv"):
        known = {ABUSE: True} if cells["is_toxic"] == "Toxic" else HARMLESS
        yield Row(cells["text"], known, split_by_hash(cells["text"]), 3)


def written(path: Path) -> Iterator[Row]:
    """The project's own model-written, model-labelled examples. They yield no test figure."""
    for text, label in own_table(path):
        known = HARMLESS
        if label == "offensive":
            known = {ABUSE: True}
        elif label != "neutral":
            known = HARMLESS | {ABUSE: True, label: True}
            known |= _HATE if label in ("racism", "sexism") else {}
        if label == "threat":
            del known["bullying"]
        yield Row(text, known, train_or_dev(text), 1.8)


def identity_check(path: Path) -> Iterator[Row]:
    return (Row(text, HARMLESS, "test", language=language) for text, language in own_table(path))
