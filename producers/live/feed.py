"""What a live source is, and the pieces that its pages are made of."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from elek.core.errors import InputError
from elek.core.records import DeadLetter, Label, Post, digest
from elek.core.seams import Page
from elek.producers.live.budget import Share
from elek.producers.live.reactions import ODD_FORM

# Stands in for a person's name in a text. The normaliser drops it, as it drops every handle.
MENTION = "@user"
GAP = "gap: "

Item = Post | Label | DeadLetter


class Finding(NamedTuple):
    """One line of `elek doctor`. A problem says how to mend it."""

    ok: bool
    text: str


@dataclass(frozen=True)
class Feed:
    """A live `Source`: one target of one platform. Its `pages` are one round of polling."""

    name: str
    pages: Callable[[str | None], Iterator[Page]]
    check: Callable[[], Sequence[Finding]]
    """Tries the credential and the target, and moves no cursor. May raise as `pages` does."""
    least_pause: Callable[[], float]
    shares: Sequence[Share] = ()
    silent_hours: float = math.inf
    """How long it may give no post before that is a concern."""

    def pause(self) -> float:
        """The seconds to wait after a round."""
        return max([self.least_pause(), *(share.pause() for share in self.shares)])


def gap(source: str, reason: str) -> DeadLetter:
    """Posts were missed, or may have been. It travels with the posts, so it is as safe as they."""
    return DeadLetter.of(GAP + reason, source)


def odd(source: str, raw: object, error: Exception) -> DeadLetter:
    """The hash keeps two odd items apart in the store, and shows nothing of them."""
    cause = error if isinstance(error, InputError | KeyError) else type(error).__name__
    return DeadLetter.of(
        f"an item has an unexpected form: {cause}", f"{source} item {digest(ascii(raw))}"
    )


def converted(origin: str, convert: Callable[..., dict[str, Any]], *raw: Any) -> list[Item]:
    """The post for a platform's object; nothing if it has no text; a dead letter if it is odd."""
    try:
        fields = convert(*raw)
        return [Post.parse(fields)] if fields["text"].strip() else []
    except ODD_FORM as error:
        return [odd(origin, raw, error)]
