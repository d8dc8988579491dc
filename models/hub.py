"""An encoder's files on the Hugging Face hub: pinned, fetched once, and checked."""

import hashlib
import logging
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from elek.core.errors import ModelError

CONFIG = "config.json"
TOKENIZER = "tokenizer.json"
WEIGHTS = "model.safetensors"

log = logging.getLogger(__name__)


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def download(repository: str, revision: str, name: str) -> Path:
    """The file's place in the hub's cache. Once it is there, nothing is sent or fetched."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if isinstance(cached := try_to_load_from_cache(repository, name, revision=revision), str):
        return Path(cached)
    log.info("fetching %s of %s, once", name, repository)
    try:
        return Path(hf_hub_download(repository, name, revision=revision))
    except Exception as error:  # The hub's client lets its HTTP library's errors through.
        raise ModelError(
            f"cannot fetch {name} of {repository} from huggingface.co ({type(error).__name__}); "
            "connect once, or copy the hub cache from another machine and set HF_HOME"
        ) from error


class Pinned(BaseModel):
    """The exact files that a bundle leaves on the hub."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    repository: str
    revision: str
    checksums: dict[str, str]

    def fetch(self, name: str) -> Path:
        path = download(self.repository, self.revision, name)
        if sha256(path) != self.checksums[name]:
            raise ModelError(
                f"{name} of {self.repository} fails its checksum; "
                f"delete {path.resolve()} to have it fetched again"
            )
        return path
