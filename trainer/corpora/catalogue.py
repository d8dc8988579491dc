"""Finding the corpora in a folder, fetching those that it lacks, and reading them all."""

import logging
import tomllib
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath
from urllib.parse import quote

import pooch
from pydantic import BaseModel

from elek.core.errors import InputError
from elek.models.labels import Labels
from elek.trainer.corpora import opinions, readers
from elek.trainer.dataset import Row
from elek.trainer.feeds import IDENTITY_CHECK

LABELS = Labels(categories=readers.CATEGORIES)
LANGUAGES = ("kk", "ru", "zh", "en")
GITHUB = "https://raw.githubusercontent.com"
EXAMPLES = Path(__file__).parent.parent / "examples"

_READERS: dict[str, Callable[[Path], Iterator[Row]]] = {
    "kk_bolatbek2025": readers.bolatbek,
    "kk_kazsandra": readers.kazsandra,
    "kk_kaznerd": readers.kaznerd,
    "kk_kazqad": readers.kazqad,
    "kk_ud_ktb": readers.held_out_treebank,
    "ru_russe_detox": readers.russe,
    "ru_vk_distorted": readers.vk,
    "ru_ud_taiga": readers.held_out_treebank,
    "zh_cold": readers.cold,
    "zh_ud_gsdsimp": readers.held_out_treebank,
    "en_dynahate_subset": readers.dynahate,
    "en_davidson": readers.davidson,
    "en_edos": readers.edos,
    "en_hatemojibuild": readers.hatemoji,
    "en_hatexplain_valtest": readers.hatexplain,
    "en_surge_toxicity": readers.surge,
    "en_ud_ewt": readers.treebank,
}

log = logging.getLogger(__name__)


class Source(BaseModel):
    """Where a corpus is published. `files` maps a path in the repository to its SHA-256."""

    credit: str
    licence: str
    repository: str
    commit: str
    files: dict[str, str]

    def fetch(self, folder: Path, host: str = GITHUB) -> None:
        """Download and check the files that `folder` lacks. Those that it has are left alone."""
        for path, checksum in self.files.items():
            name = PurePosixPath(path).name
            if (folder / name).exists():
                continue
            url = f"{host}/{self.repository}/{self.commit}/{quote(path)}"
            log.info("downloading %s", url)
            try:
                pooch.retrieve(url, f"sha256:{checksum}", fname=name, path=folder)
            except ValueError as error:
                raise InputError(f"{url} does not match its pinned checksum") from error
            except OSError as error:
                raise InputError(
                    f"cannot download {url} ({type(error).__name__}); "
                    f"it can also be saved by hand as {folder / name}"
                ) from error


def sources() -> dict[str, Source]:
    listed = tomllib.loads(Path(__file__).with_name("sources.toml").read_text(encoding="utf-8"))
    return {name: Source(**source) for name, source in listed.items()}


def fetch(name: str, folder: Path) -> Path:
    """The corpus's own folder, made whole."""
    sources()[name].fetch(folder / name)
    return folder / name


def read_one(name: str, folder: Path) -> Iterator[Row]:
    return _READERS[name](fetch(name, folder))


def written() -> list[Row]:
    """The package's own model-written training examples."""
    return [
        replace(row, corpus=f"{language}_written", language=language)
        for language in LANGUAGES
        for path in sorted(EXAMPLES.glob(f"{language}*.tsv"))
        for row in readers.written(path)
    ]


def identity_check() -> list[Row]:
    """Harmless model-written sentences that name an identity, for measuring false alarms."""
    return [
        replace(row, corpus=row.language + IDENTITY_CHECK)
        for row in readers.identity_check(EXAMPLES / "identity-check.tsv")
    ]


def read(folder: Path) -> list[Row]:
    """Every row of the public corpora and of the project's own examples."""
    parts = {name: read_one(name, folder) for name in sources()}
    parts |= {name: opinions.advised(parts[name]) for name in opinions.CORPORA}
    return (
        [
            replace(row, corpus=name, language=name[:2])
            for name, rows in parts.items()
            for row in rows
        ]
        + identity_check()
        + written()
    )
