"""A model on disk: a folder of JSON and safetensors, with a format version and checksums.

Nothing in a bundle is a pickle, and loading one runs no code from it.
"""

import hashlib
import json
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from elek.core.errors import ModelError, describe
from elek.models import hub, normalise
from elek.models.bert_lstm.shape import Shape
from elek.models.blend import Feed
from elek.models.labels import Labels
from elek.models.preparation import Preparation

FORMAT = 3
DEFAULT = Path(__file__).parent / "default"

MANIFEST = "manifest.json"
FileName = Literal["svm-rf.safetensors", "bert-lstm.safetensors", "tokenizer.json"]
SVM_RF: FileName = "svm-rf.safetensors"
BERT_LSTM: FileName = "bert-lstm.safetensors"
TOKENIZER: FileName = "tokenizer.json"


class Manifest(BaseModel):
    """Everything about a model but its large arrays. docs/models.md describes each field."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    format: int = FORMAT
    normaliser: int = normalise.VERSION
    name: str
    labels: Labels
    languages: tuple[str, ...]
    preparation: Preparation = Preparation()
    window: int = Field(ge=48)
    by_sentence: bool = False
    threshold: float = Field(ge=0, le=1)
    gate: float = 0.0
    blends: dict[str, list[list[float]]]
    """By the models that read a window: "svm-rf", "bert-lstm" or "svm-rf+bert-lstm"."""
    feed: Feed = Feed()
    shape: Shape | None = None
    encoder: hub.Pinned | None = None
    """Where the tokenizer and the word vectors are, unless the bundle holds them itself."""
    files: dict[FileName, str] = Field(default_factory=dict)


@dataclass(frozen=True)
class Bundle:
    """A bundle whose files have been checked."""

    folder: Path
    manifest: Manifest
    checksum: str
    """Of the manifest, which holds the checksums of all else."""

    @property
    def version(self) -> str:
        return f"{self.manifest.name}-{self.checksum[:8]}"

    @classmethod
    def open(cls, folder: Path) -> "Bundle":
        try:
            content = (folder / MANIFEST).read_bytes()
            fields = json.loads(content)
            _refuse_other_versions(fields, folder)
            manifest = Manifest.model_validate(fields)
            for name, checksum in manifest.files.items():
                if hub.sha256(folder / name) != checksum:
                    raise ModelError(f"{folder / name} is damaged: it fails its checksum")
        except OSError as error:
            raise ModelError(
                f"{folder} is not a whole model bundle: {error.filename}: {error.strerror}"
            ) from error
        except ValidationError as error:
            raise ModelError(f"{folder / MANIFEST} is damaged: {describe(error)}") from error
        except ValueError as error:
            raise ModelError(f"{folder / MANIFEST} is damaged: {error}") from error
        return cls(folder, manifest, hashlib.sha256(content).hexdigest())

    @classmethod
    def write(cls, folder: Path, manifest: Manifest, files: Mapping[FileName, bytes]) -> "Bundle":
        """The manifest goes last, so that a folder which has one is whole."""
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            (folder / name).write_bytes(content)
        checksums = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
        return cls(folder, manifest, "").rewritten(files=checksums)

    def rewritten(self, **changes: Any) -> "Bundle":
        """With other values in its manifest, and so as another version."""
        manifest = self.manifest.model_copy(update=changes)
        (self.folder / MANIFEST).write_bytes(manifest.model_dump_json(indent=2).encode() + b"\n")
        return self.open(self.folder)

    def copy_to(self, folder: Path) -> None:
        """The same version, with its figures. The HTML report quotes rows, and stays behind."""
        folder.mkdir(parents=True, exist_ok=True)
        figures = [path.name for path in self.folder.glob("report.md")]
        for name in (*self.manifest.files, *figures, MANIFEST):
            shutil.copyfile(self.folder / name, folder / name)


def _refuse_other_versions(fields: Any, folder: Path) -> None:
    # Each format only adds to the one before, with defaults that mean what it meant.
    for key, ours in (("format", FORMAT), ("normaliser", normalise.VERSION)):
        if isinstance(fields, dict) and fields.get(key, ours) not in range(1, ours + 1):
            raise ModelError(
                f"{folder} has {key} version {fields[key]} and this elek reads {ours}; upgrade elek"
            )
