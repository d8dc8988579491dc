"""Authors become keyed hashes before they are published or stored."""

import hmac
import re
from functools import cached_property
from typing import TypeVar, cast

from elek.core.keys import kept_key
from elek.core.records import Label, Post
from elek.core.settings import Settings

_Record = TypeVar("_Record")
_HIDDEN = re.compile(r"anon-[0-9a-f]{32}")


class Authors:
    """The same author of the same source always gets the same hash under one key."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    @cached_property
    def _key(self) -> bytes:
        return kept_key(self._settings, "author_key").encode()

    def hide(self, post: _Record) -> _Record:
        """Other records, and an author that an earlier stage has hashed, are left as they are."""
        if (
            not isinstance(post, Post | Label)
            or post.author is None
            or _HIDDEN.fullmatch(post.author)
        ):
            return post
        digest = hmac.digest(self._key, f"{post.source}\0{post.author}".encode(), "sha256")
        return cast(_Record, post.model_copy(update={"author": f"anon-{digest[:16].hex()}"}))
