"""Settings: `elek.toml`, overridden by `ELEK_*` variables. docs/settings.md describes each."""

import difflib
import os
import re
import tomllib
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import platformdirs
from pydantic import Field, FilePath, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict

from elek.core.errors import SettingsError, describe
from elek.core.source_settings import PLATFORMS, SourceSettings

Device = Literal["auto", "cpu", "cuda"]
Precision = Literal["auto", "int8", "bf16", "fp16", "fp32"]

_ADDRESS = re.compile(r"(?:[\w.-]+|\[[\da-fA-F:]+\]):\d{1,5}")


def settings_file() -> Path:
    return Path(os.environ.get("ELEK_CONFIG") or "elek.toml")


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="ELEK_", env_ignore_empty=True, frozen=True)

    home: Path = Field(default_factory=lambda: platformdirs.user_data_path("elek"))
    database: SecretStr | None = None
    author_key: SecretStr | None = None

    sources: tuple[SourceSettings, ...] = ()

    model: str | None = None
    threshold: float | None = Field(default=None, gt=0, le=1)
    cascade: bool = True
    device: Device = "auto"
    precision: Precision = "auto"
    threads: int | None = Field(default=None, ge=1, le=1024)

    redis: SecretStr | None = None
    cache_seconds: int = Field(default=86_400, ge=1)

    kafka: str | None = None
    topic_prefix: str = Field(default="elek", pattern=r"^[A-Za-z0-9._-]{1,200}$")
    kafka_partitions: int = Field(default=12, ge=1)
    kafka_timeout: float = Field(default=10, ge=1)
    kafka_poll_interval: float = Field(default=300, ge=3)
    kafka_tls: bool | None = None
    kafka_ca_file: FilePath | None = None
    kafka_cert_file: FilePath | None = None
    kafka_key_file: FilePath | None = None
    kafka_sasl: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] = "PLAIN"
    kafka_username: str | None = None
    kafka_password: SecretStr | None = None

    @field_validator("home")
    @classmethod
    def _expand_home(cls, home: Path) -> Path:
        return home.expanduser()

    @field_validator("kafka")
    @classmethod
    def _check_addresses(cls, addresses: str | None) -> str | None:
        if addresses is None:
            return None
        addresses = addresses.replace(" ", "")
        if not all(_ADDRESS.fullmatch(address) for address in addresses.split(",")):
            raise ValueError("expected host:port, or several with commas between them")
        return addresses

    @classmethod
    def load(cls) -> "Settings":
        """From the file, if there is one, and the environment."""
        path = settings_file()
        stored = {}
        if os.environ.get("ELEK_CONFIG") or path.exists():
            try:
                stored = tomllib.loads(path.read_text(encoding="utf-8-sig"))
            except (OSError, ValueError) as error:
                raise SettingsError(f"cannot read {path}: {error}") from None
        with _explained(stored, f" in {path}"):
            return cls(**(stored | EnvSettingsSource(cls)()))

    def override(self, **changes: Any) -> "Settings":
        with _explained(changes, ""):
            return type(self)(**(vars(self) | changes)) if changes else self


def _refuse_unknown(keys: Iterable[str], known: Collection[str], where: str) -> None:
    for key in keys:
        if key not in known:
            [nearest] = difflib.get_close_matches(key.lower(), known, 1, cutoff=0)
            raise SettingsError(f"unknown setting {key!r}{where}; the nearest one is {nearest!r}")


@contextmanager
def _explained(given: dict[str, Any], where: str) -> Iterator[None]:
    _refuse_unknown(given, Settings.model_fields, where)
    for source in given["sources"] if isinstance(given.get("sources"), list) else ():
        if isinstance(source, dict) and (kind := PLATFORMS.get(str(source.get("platform")))):
            _refuse_unknown(source, kind.model_fields, f" for {source['platform']}{where}")
    try:
        yield
    except ValidationError as error:
        raise SettingsError(f"bad setting {describe(error)}") from None
