"""Keeping a running role on the registry's current version and on the policy in `elek.toml`.

What fails its checks is refused, and what was serving goes on.
"""

import logging
import threading

from elek.core import metrics
from elek.core.errors import ElekError, ModelError
from elek.core.seams import Cache
from elek.core.settings import Settings, settings_file
from elek.models.moderator import Moderator
from elek.models.policy import Policy
from elek.models.registry import Registry
from elek.workers.judge import Judge

_LOOK_EVERY = 1.0
# A shared folder may show a new version's name before all of its files.
_RETRY_AFTER = 30
_POLICY = ("threshold", "thresholds", "lists")

log = logging.getLogger(__name__)


def _stamp() -> tuple[int, int] | None:
    try:
        status = settings_file().stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size


class Succession:
    """With `pinned`, only the policy is followed."""

    def __init__(self, settings: Settings, cache: Cache, pinned: str | None) -> None:
        self._settings, self._cache, self._pinned = settings, cache, pinned
        self._registry = Registry(settings)
        self._serving = ""
        self._refused: str | None = None
        self._stamp = self._applied = _stamp()

    def _load(self, ref: str) -> Moderator:
        moderator = Moderator.load(ref, settings=self._settings, cache=self._cache)
        moderator.check_health()
        metrics.MODEL.info({"version": moderator.version})
        return moderator

    def first(self) -> Moderator:
        """The current version, or else the latest before it that works."""
        start, *promoted = [self._pinned] if self._pinned else self._registry.line()
        for self._serving in reversed(promoted):
            try:
                return self._load(self._serving)
            except ModelError as error:
                log.error("%s is refused, so an earlier model serves: %s", self._serving, error)
        self._serving = start
        return self._load(start)

    def follow(self, judge: Judge, stop: threading.Event) -> None:
        looks = 0
        while not stop.wait(_LOOK_EVERY):
            looks += 1
            self._follow_policy(judge.moderator)
            if not self._pinned:
                self._follow_registry(judge, retry=looks % _RETRY_AFTER == 0)

    def _follow_registry(self, judge: Judge, *, retry: bool) -> None:
        wanted = "the registry"
        try:
            wanted = self._registry.line()[-1]
            if wanted == self._serving or (wanted == self._refused and not retry):
                return
            judge.moderator = self._load(wanted)
        except Exception as error:
            if wanted != self._refused:
                log.error(
                    "%s is refused, and %s goes on: %s", wanted, judge.moderator.version, error
                )
            self._refused = wanted
            return
        self._serving, self._refused = wanted, None
        log.info("now scoring with %s", judge.moderator.version)

    def _follow_policy(self, moderator: Moderator) -> None:
        """Only once the file has stood still for a look, as an editor may be half-way through."""
        before, self._stamp = self._stamp, _stamp()
        if self._stamp in (None, self._applied) or self._stamp != before:
            return
        self._applied, manifest = self._stamp, moderator.bundle.manifest
        try:
            fresh = Settings.load()
            settings = self._settings.model_copy(
                update={key: getattr(fresh, key) for key in _POLICY}
            )
            moderator.policy = Policy.of(manifest.labels, manifest.threshold, settings)
        except ElekError as error:
            log.error("the earlier thresholds and lists go on: %s", error)
            return
        self._settings = settings
        log.info("thresholds and lists are read anew from %s", settings_file())
