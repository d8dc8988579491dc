"""Settings: `elek.toml`, overridden by `ELEK_*` variables. docs/settings.md describes each."""

import difflib
import math
import os
import re
import tomllib
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import platformdirs
from pydantic import Field, FilePath, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict

from elek.core.alert_settings import ACTIONS, SINKS, ActionSettings, SinkSettings, TrendSettings
from elek.core.errors import SettingsError, describe
from elek.core.policy_settings import Threshold, WordList
from elek.core.source_settings import PLATFORMS, Block, SourceSettings

Device = Literal["auto", "cpu", "cuda"]
Precision = Literal["auto", "int8", "bf16", "fp16", "fp32"]

_ADDRESS = re.compile(r"(?:[\w.-]+|\[[\da-fA-F:]+\]):\d{1,5}")
_BLOCKS: tuple[tuple[str, str, Mapping[str, type[Block]]], ...] = (
    ("sources", "platform", PLATFORMS),
    ("sinks", "type", SINKS),
    ("actions", "platform", ACTIONS),
)


def settings_file() -> Path:
    return Path(os.environ.get("ELEK_CONFIG") or "elek.toml")


def cores() -> int:
    """Those that this process may use."""
    from joblib import cpu_count

    limit = os.environ.get("OMP_NUM_THREADS", "")
    return int(limit) if limit.isdigit() and int(limit) else int(cpu_count())


class TrainerSettings(Block):
    enabled: bool = True
    """Whether `elek run` retrains."""
    every_hours: float = Field(default=6, gt=0, allow_inf_nan=False)
    new_labels: int = Field(default=50, ge=1)
    ask: bool = False
    """A candidate that passes waits for a person to promote it."""
    keep: int = Field(default=5, ge=1)


_TABLES: dict[str, type[Block]] = {
    "trends": TrendSettings,
    "trainer": TrainerSettings,
    "thresholds": Threshold,
    "lists": WordList,
}


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="ELEK_", env_ignore_empty=True, frozen=True)

    home: Path = Field(default_factory=lambda: platformdirs.user_data_path("elek"))
    database: SecretStr | None = None
    author_key: SecretStr | None = None

    keep_text_days: float = Field(default=30, gt=0)
    keep_verdict_days: float = Field(default=math.inf, gt=0)

    sources: tuple[SourceSettings, ...] = ()
    sinks: tuple[SinkSettings, ...] = ()
    actions: tuple[ActionSettings, ...] = ()
    trends: TrendSettings = TrendSettings()

    token: SecretStr | None = None
    score_token: SecretStr | None = None
    host: str = "127.0.0.1"
    port: int | None = Field(default=None, ge=0, le=65_535)
    sample_rate: float = Field(default=0.01, ge=0, le=1)
    sample_unsure: bool = True

    log_format: Literal["text", "json"] = "text"
    monitor_host: str = "127.0.0.1"
    monitor_port: int | None = Field(default=None, ge=1, le=65_535)
    stall_seconds: float = Field(default=900, ge=1)

    model: str | None = None
    registry: Path | None = None
    trainer: TrainerSettings = TrainerSettings()
    threshold: float | None = Field(default=None, gt=0, le=1)
    thresholds: tuple[Threshold, ...] = ()
    lists: tuple[WordList, ...] = ()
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

    @field_validator("sinks", "actions")
    @classmethod
    def _check_names(cls, blocks: tuple[Any, ...]) -> tuple[Any, ...]:
        names = [block.outlet for block in blocks]
        if twice := next((name for name in names if names.count(name) > 1), None):
            raise ValueError(f"two are called {twice!r}; give each a name of its own")
        return blocks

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
            if key in Settings.model_fields:
                raise SettingsError(
                    f"{key!r} is no setting{where}; move it above the first [table]"
                )
            [nearest] = difflib.get_close_matches(key.lower(), known, 1, cutoff=0)
            raise SettingsError(f"unknown setting {key!r}{where}; the nearest one is {nearest!r}")


@contextmanager
def _explained(given: dict[str, Any], where: str) -> Iterator[None]:
    _refuse_unknown(given, Settings.model_fields, where)
    for key, tag, kinds in _BLOCKS:
        for block in given[key] if isinstance(given.get(key), list) else ():
            if isinstance(block, dict) and (kind := kinds.get(str(block.get(tag)))):
                _refuse_unknown(block, kind.model_fields, f" for {block[tag]}{where}")
    for key, table in _TABLES.items():
        for block in given[key] if isinstance(given.get(key), list) else [given.get(key)]:
            if isinstance(block, dict):
                _refuse_unknown(block, table.model_fields, f" for {key}{where}")
    try:
        yield
    except ValidationError as error:
        raise SettingsError(f"bad setting {describe(error)}") from None
