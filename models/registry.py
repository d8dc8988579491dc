"""The folder of versions, which several machines may share.

    versions/NAME/   a bundle, version.json and report.md; renamed into place whole, never changed
    serving.json     for each starting model, the versions promoted over it; replaced whole

Pruning removes a version's large files and leaves its record.
"""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import get_args

import filelock
from pydantic import TypeAdapter

from elek.core.errors import ModelError
from elek.core.settings import Settings
from elek.models.bundle import DEFAULT, MANIFEST, Bundle, FileName
from elek.models.labels import Labels
from elek.models.versions import Version

SHIPPED = "default"
RECORD, REPORT = "version.json", "report.md"

_LINES = TypeAdapter(dict[str, list[str]])
_LOCK_SECONDS = 60


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


class Registry:
    """Reading it creates nothing. The `model` setting is the starting model, from which every
    retrained version descends and to which rolling back ends.
    """

    def __init__(self, settings: Settings) -> None:
        self.folder = (settings.registry or settings.home / "models").expanduser()
        self._versions, self._serving = self.folder / "versions", self.folder / "serving.json"
        self._start = settings.model or SHIPPED

    def find(self, ref: str | Path | None = None) -> Bundle:
        """A folder, a version, "default" for the shipped model, or else the current one."""
        ref = str(ref or self.line()[-1])
        if (folder := self._folder_of(ref)) is not None:
            if not (folder / MANIFEST).exists():
                raise ModelError(f"{folder.name} has been pruned")
            return Bundle.open(folder)
        if ref != SHIPPED and Path(ref).is_dir():
            return Bundle.open(Path(ref))
        shipped = Bundle.open(DEFAULT)
        if ref not in (SHIPPED, shipped.version):
            raise ModelError(
                f"there is no model {ref}: give a bundle's folder, {shipped.version}, "
                "or a version from `elek models list`"
            )
        return shipped

    def labels(self, ref: str | None = None) -> Labels:
        """Of that model, or else of the latest sound one, as that is what workers serve."""
        start, *promoted = [ref] if ref else self.line()
        for name in reversed(promoted):
            with suppress(ModelError):
                return self.find(name).manifest.labels
        return self.find(start).manifest.labels

    def _folder_of(self, ref: str) -> Path | None:
        """A version goes by its whole name, or by the part before its checksum if that is one."""
        found = [f for f in self._versions.glob("*") if ref in (f.name, f.name.rpartition("-")[0])]
        return found[0] if len(found) == 1 else None

    @cached_property
    def _origin(self) -> str:
        """The shipped model has one line through all releases, so an upgrade drops no lesson."""
        if self._start == SHIPPED:
            return SHIPPED
        bundle = self.find(self._start)
        return SHIPPED if bundle.folder == DEFAULT else bundle.version

    def _lines(self) -> dict[str, list[str]]:
        try:
            return _LINES.validate_json(self._serving.read_bytes())
        except (FileNotFoundError, NotADirectoryError):
            return {}
        except (OSError, ValueError) as error:
            raise ModelError(f"cannot read {self._serving} ({type(error).__name__})") from None

    def line(self) -> list[str]:
        """The starting model, then each that was promoted and not rolled back. The last serves."""
        lines = self._lines()
        return [self._start, *(lines.get(self._origin, []) if lines else [])]

    def versions(self) -> list[Version]:
        """Oldest first. One whose record is damaged is left out."""
        found = filter(None, (self.version(folder.name) for folder in self._versions.glob("*")))
        return sorted(found, key=lambda version: version.made)

    def version(self, name: str) -> Version | None:
        try:
            return Version.model_validate_json((self._versions / name / RECORD).read_bytes())
        except (OSError, ValueError):
            return None

    def state(self, version: Version) -> str:
        line = self.line()
        if version.name == line[-1]:
            return "current"
        if not (self._versions / version.name / MANIFEST).exists():
            return "pruned"
        if version.name in line:
            return "earlier"
        return "refused" if version.refusals else "ready"

    @contextmanager
    def _locked(self, task: str, seconds: float, busy: str) -> Iterator[None]:
        try:
            self.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._versions.mkdir(parents=True, exist_ok=True)
            with filelock.FileLock(self.folder / f"{task}.lock", seconds):
                yield
        except filelock.Timeout:
            raise ModelError(busy) from None
        except OSError as error:
            raise ModelError(f"cannot write to the registry {self.folder}: {error}") from None

    @contextmanager
    def workshop(self) -> Iterator[Path]:
        """An empty folder in which to make a version. One process at a time has it."""
        with self._locked("trainer", 0, f"another trainer is at work in {self.folder}"):
            for left_over in self.folder.glob("unfinished-*"):
                shutil.rmtree(left_over, ignore_errors=True)
            with tempfile.TemporaryDirectory(prefix="unfinished-", dir=self.folder) as folder:
                (inner := Path(folder, "bundle")).mkdir()
                yield inner

    def next_name(self) -> str:
        return f"v{len([*self._versions.glob('*')]) + 1}"

    def add(self, folder: Path, version: Version) -> None:
        """Take a bundle out of the workshop."""
        (folder / RECORD).write_text(version.model_dump_json())
        for path in (*folder.iterdir(), folder):
            _flush(path)
        folder.rename(self._versions / version.name)
        _flush(self._versions)

    def adopt(self, bundle: Bundle) -> None:
        """Copy in a bundle that was trained elsewhere."""
        if bundle.folder != DEFAULT and not self._folder_of(bundle.version):
            with self.workshop() as folder:
                bundle.copy_to(folder)
                self.add(folder, Version(name=bundle.version))

    @contextmanager
    def _changing(self) -> Iterator[list[str]]:
        with self._locked("serving", _LOCK_SECONDS, "the registry stays locked"):
            lines = self._lines()
            yield lines.setdefault(self._origin, [])
            partial = self._serving.with_suffix(".partial")
            partial.write_text(json.dumps(lines, indent=2))
            _flush(partial)
            partial.replace(self._serving)
            _flush(self.folder)

    def promote(self, bundle: Bundle, *, over: str | None = None) -> bool:
        """Make it current. With `over`, only if that still is: a person may have rolled back."""
        self.adopt(bundle)
        name = SHIPPED if bundle.folder == DEFAULT else bundle.version
        with self._changing() as promoted:
            current = self.line()[-1]
            if over not in (None, current):
                return False
            self.find(name)
            promoted += [name] * (name != current)
        return True

    def rollback(self) -> Bundle:
        """To the one that served before. It is checked first, and given back."""
        with self._changing() as promoted:
            if not promoted:
                raise ModelError("the starting model is serving, so there is nothing to roll back")
            promoted.pop()
            return self.find(promoted[-1] if promoted else self._start)

    def prune(self, keep: int) -> None:
        """Leave the newest `keep`, and each line's start, current version and rollback target."""
        with self._changing() as promoted:
            lines = self._lines()
            others = (line for origin, line in lines.items() if origin != self._origin)
            needed = {*lines, *promoted[-2:], *(name for line in others for name in line)}
            old = {version.name for version in self.versions()[:-keep]} - needed
            promoted[:] = [name for name in promoted if name not in old]
        # Only now that nothing leads to them. One promoted in between is spared.
        with self._changing() as promoted:
            for name in old - set(promoted):
                for file in (MANIFEST, *get_args(FileName)):
                    (self._versions / name / file).unlink(missing_ok=True)
