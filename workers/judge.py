"""Verdicts as the roles give them: the current model's, unless people have decided on that text."""

import logging
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from elek.core.errors import ModelError
from elek.core.records import Post, Verdict
from elek.models.moderator import Moderator
from elek.models.registry import Registry
from elek.workers.decisions import Decisions

_LOOK_EVERY = 1.0
# A shared folder may show a new version's name before all of its files.
_RETRY_AFTER = 30

Load = Callable[[str], Moderator]

log = logging.getLogger(__name__)


def _sound(load: Load, ref: str) -> Moderator:
    moderator = load(ref)
    moderator.check_health()
    return moderator


@dataclass
class Judge:
    """`moderator` may be replaced at any moment. A batch is scored wholly by one."""

    moderator: Moderator
    decisions: Decisions = field(default_factory=Decisions)

    def moderate(self, items: Sequence[Post | Verdict]) -> list[Verdict]:
        """As `Moderator.moderate`, for one batch."""
        return list(self.decisions.overrule(items, self.moderator.moderate(items)))


class Succession:
    """Keeps a judge on the registry's current version, and never on one that fails its checks."""

    def __init__(self, registry: Registry, load: Load) -> None:
        self._registry, self._load = registry, load
        self._serving = ""

    def first(self) -> Moderator:
        """The current version, or else the latest before it that works."""
        start, *promoted = self._registry.line()
        for self._serving in reversed(promoted):
            try:
                return _sound(self._load, self._serving)
            except ModelError as error:
                log.error("%s is refused, so an earlier model serves: %s", self._serving, error)
        self._serving = start
        return self._load(start)

    def follow(self, judge: Judge, stop: threading.Event) -> None:
        refused, looks = None, 0
        while not stop.wait(_LOOK_EVERY):
            wanted, looks = self._registry.folder.name, looks + 1
            try:
                wanted = self._registry.line()[-1]
                if wanted == self._serving or (wanted == refused and looks % _RETRY_AFTER):
                    continue
                moderator = _sound(self._load, wanted)
            except Exception as error:
                if wanted != refused:
                    log.error(
                        "%s is refused, and %s goes on: %s", wanted, judge.moderator.version, error
                    )
                refused = wanted
                continue
            judge.moderator, self._serving, refused = moderator, wanted, None
            log.info("now scoring with %s", moderator.version)
