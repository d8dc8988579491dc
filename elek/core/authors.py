"""Authors become keyed hashes before they are published or stored."""

import hmac
import os
import re
import secrets
import tempfile
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from elek.core.errors import SettingsError
from elek.core.records import Post
from elek.core.settings import Settings

_Record = TypeVar("_Record")
_HIDDEN = re.compile(r"anon-[0-9a-f]{32}")


class Authors:
    """The same author of the same source always gets the same hash under one key."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    @cached_property
    def _key(self) -> bytes:
        """`author_key`, or a key that is made on first need and kept in the home folder."""
        if self._settings.author_key:
            return self._settings.author_key.get_secret_value().encode()
        try:
            return _kept_key(self._settings.home / "author.key").encode()
        except OSError as error:
            raise SettingsError(
                f"cannot keep the author key in {self._settings.home} ({error.strerror}); "
                "set ELEK_HOME or ELEK_AUTHOR_KEY"
            ) from None

    def hide(self, post: _Record) -> _Record:
        """Other records, and an author that an earlier stage has hashed, are left as they are."""
        if not isinstance(post, Post) or post.author is None or _HIDDEN.fullmatch(post.author):
            return post
        digest = hmac.digest(self._key, f"{post.source}\0{post.author}".encode(), "sha256")
        return post.model_copy(update={"author": f"anon-{digest[:16].hex()}"})


def _kept_key(path: Path) -> str:
    if not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # A link is made whole or not at all, so processes that start together agree on one key.
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as file, suppress(FileExistsError):
            file.write(secrets.token_hex(32))
            file.flush()
            os.fsync(file.fileno())
            os.link(file.name, path)
    return path.read_text().strip()
