"""Secrets that elek makes for itself when the settings give none."""

import hmac
import ipaddress
import os
import secrets
import socket
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from elek.core.errors import SettingsError
from elek.core.settings import Settings

_Name = Literal["author_key", "token"]
_FILES = {"author_key": "author.key", "token": "token"}
_SHORTEST_PUBLIC_KEY = 16


def key_file(settings: Settings, name: _Name) -> Path:
    return settings.home / _FILES[name]


def kept_key(settings: Settings, name: _Name) -> str:
    """The setting, or else a key that is made on first need and kept in the home folder."""
    if given := getattr(settings, name):
        return str(given.get_secret_value())
    path = key_file(settings, name)
    try:
        if not path.exists():
            _make(path)
        key = path.read_text().strip()
    except OSError as error:
        raise SettingsError(
            f"cannot keep the {name.replace('_', ' ')} in {settings.home} ({error.strerror}); "
            f"set ELEK_HOME or ELEK_{name.upper()}"
        ) from None
    if not key:
        raise SettingsError(f"{path} is empty; delete it to have a new one made")
    return key


def _make(path: Path) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # A link is made whole or not at all, so processes that start together agree on one key.
    with tempfile.NamedTemporaryFile("w", dir=path.parent) as file, suppress(FileExistsError):
        file.write(secrets.token_hex(32))
        file.flush()
        os.fsync(file.fileno())
        os.link(file.name, path)


def matches(given: str, key: str) -> bool:
    return hmac.compare_digest(given.strip().encode(errors="replace"), key.encode())


def bearer(authorization: str) -> str:
    """The key in that header, if there is one."""
    scheme, _, key = authorization.partition(" ")
    return key if scheme.lower() == "bearer" else ""


class ServerKeys(NamedTuple):
    full: str
    """Opens the console, labels and scores."""
    scoring: str
    """Only scores."""
    cookies: str

    @classmethod
    def of(cls, settings: Settings) -> "ServerKeys":
        full = kept_key(settings, "token")

        def derived(purpose: bytes) -> str:
            return hmac.digest(full.encode(), purpose, "sha256").hex()

        scoring = settings.score_token.get_secret_value() if settings.score_token else ""
        if scoring == full:
            raise SettingsError("score_token is the same as token, and so would open the console")
        return cls(full, scoring or f"score-{derived(b'scoring')[:40]}", derived(b"cookies"))

    def opened_by(self, key: str) -> Literal["all", "scoring"] | None:
        return (
            "all" if matches(key, self.full) else "scoring" if matches(key, self.scoring) else None
        )

    def check_for(self, listener: socket.socket) -> None:
        public = not ipaddress.ip_address(listener.getsockname()[0]).is_loopback
        if public and min(len(self.full), len(self.scoring)) < _SHORTEST_PUBLIC_KEY:
            raise SettingsError(
                f"beyond loopback, a token must have {_SHORTEST_PUBLIC_KEY} characters or more"
            )
