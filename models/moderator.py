"""The one scoring path, behind the library, the command line and the workers."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from elek.core.batches import batched
from elek.core.errors import InputError, ModelError
from elek.core.records import Post, Verdict, digest, numbered, refusal
from elek.core.seams import Cache
from elek.core.settings import Settings, cores
from elek.models import sentences
from elek.models.bundle import Bundle
from elek.models.cached import CachedReader, Read, remembering
from elek.models.ensemble import Ensemble, Reading
from elek.models.language import UNDETERMINED, detect
from elek.models.loading import load_ensemble
from elek.models.policy import Policy
from elek.models.registry import Registry
from elek.models.spans import spans
from elek.models.windows import fits

# Many people may write the same harmless text by chance if it is shorter than this.
_TELLING_WIDTH = 20
# Texts in a share of a batch.
_SHARE = 256


class Moderator:
    """Texts or posts in, one verdict each out, in order.

    What cannot be scored gets a verdict with `error` set and no score. Input of any length is
    taken in batches. One moderator may be used from several threads.
    """

    def __init__(
        self, bundle: Bundle, ensemble: Ensemble, settings: Settings, cache: Cache | None
    ) -> None:
        manifest = bundle.manifest
        self.bundle, self.version = bundle, bundle.version
        self.policy = Policy.of(manifest.labels, manifest.threshold, settings)
        self.ensemble = ensemble
        self._preparation = manifest.preparation
        self.languages = {*manifest.languages, UNDETERMINED}
        self._overlaps = (settings.threads or cores()) > 1
        scope = f"{bundle.checksum} {ensemble.gate}"
        self._cached = CachedReader(ensemble.read, cache, scope) if cache else None
        self._read: Read = self._cached or ensemble.read
        prepare = sentences.marked if manifest.by_sentence else self._preparation.apply
        find = partial(spans, preparation=self._preparation, ensemble=ensemble)
        self.prepare: Callable[[str], str] = remembering(prepare) if cache else prepare
        self._detect = remembering(detect) if cache else detect
        self._spans = remembering(find) if cache else find

    @classmethod
    def load(
        cls,
        ref: str | Path | None = None,
        *,
        settings: Settings | None = None,
        cache: Cache | None = None,
        **overrides: Any,
    ) -> "Moderator":
        """Load a bundle's folder or a version; by default, the registry's current one.

        Settings come from `elek.toml` and the environment unless given. Keywords override them,
        as in `load(cascade=False, precision="fp32")`.
        """
        settings = (settings or Settings.load()).override(**overrides)
        bundle = Registry(settings).find(ref)
        return cls(bundle, load_ensemble(bundle, settings), settings, cache)

    @property
    def cache_hits(self) -> int:
        """How many texts the cache has answered."""
        return self._cached.hits if self._cached else 0

    def score(self, texts: Iterable[object]) -> list[Verdict]:
        """A verdict for each text. Its `id` is the text's number, counted from 1."""
        return list(self.stream(texts))

    def stream(self, texts: Iterable[object]) -> Iterator[Verdict]:
        """As `score`, but lazily, so that memory stays level however many texts come."""
        if isinstance(texts, str | bytes):
            raise InputError("expected a list of texts, not one text")
        return self.moderate(numbered(texts))

    def moderate(self, items: Iterable[Post | Verdict]) -> Iterator[Verdict]:
        """A verdict for each post. A verdict among them keeps its place: a row that was no post."""
        for batch in batched(items):
            policy = self.policy
            judge = partial(self._by_model, policy=policy)
            for item, verdict in zip(batch, judge(batch), strict=True):
                if policy.lists and isinstance(item, Post):
                    yield policy.listed(item, verdict, judge)
                else:
                    yield verdict

    def _by_model(self, batch: Sequence[Post | Verdict], policy: Policy) -> Iterator[Verdict]:
        given = (item.text for item in batch if isinstance(item, Post))
        normalised = {text: self.prepare(text) for text in given if not refusal(text)}
        distinct = list(dict.fromkeys(normalised.values()))
        coming, readings = self._read_in_shares(distinct), {}
        for item in batch:
            if isinstance(item, Verdict):
                yield item
            elif reason := refusal(item.text):
                yield Verdict.of(item, model=self.version, error=reason)
            else:
                if (read := normalised[item.text]) not in readings:
                    readings[read] = next(coming)
                yield self._verdict(item, sentences.plain(read), readings[read], policy)

    def _read_in_shares(self, texts: Sequence[str]) -> Iterator[Reading | str]:
        """Two at a time, so that the network has work while Python prepares or finishes one."""
        if not self._overlaps or len(texts) <= _SHARE:
            yield from self._read_each(texts)
            return
        with ThreadPoolExecutor(2, thread_name_prefix="elek-share") as pool:
            yield from chain.from_iterable(pool.map(self._read_each, batched(texts, _SHARE)))

    def _read_each(self, texts: Sequence[str]) -> Sequence[Reading | str]:
        """A reading or a reason for each. A text that makes a model fail spoils no other."""
        try:
            return self._read(texts)
        except Exception as error:
            self.check_health()
            if len(texts) > 1:
                half = len(texts) // 2
                return [*self._read_each(texts[:half]), *self._read_each(texts[half:])]
            # Only the kind of error: its message could quote the text.
            return [f"the model failed on this text ({type(error).__name__})"] * len(texts)

    def check_health(self) -> None:
        """A broken model must stop the work, not turn every post into an error."""
        try:
            for scorer in self.ensemble.scorers.values():
                scorer.logits(["good morning"])
            self.ensemble.read(["good morning"])
        except Exception as error:
            raise ModelError(f"{self.version} fails on every text: {error!r}") from error

    def _verdict(self, post: Post, read: str, reading: Reading | str, policy: Policy) -> Verdict:
        if isinstance(reading, str):
            return Verdict.of(post, model=self.version, error=reading)
        categories = dict(zip(self.policy.labels.categories, reading.categories, strict=True))
        language = self._detect(post.text)
        flagged, label = policy.decide(reading.score, categories, post.channel, language)
        return Verdict.of(
            post,
            flagged=flagged,
            score=reading.score,
            label=label,
            categories=categories,
            language=language,
            language_supported=language in self.languages,
            spans=self._spans(post.text, reading.start, reading.end) if flagged else [],
            model=self.version,
            scored_by=reading.scored_by,
            fingerprint=digest(read) if flagged or _is_telling(read) else None,
        )


def _is_telling(text: str) -> bool:
    return not fits(text, _TELLING_WIDTH - 1)
