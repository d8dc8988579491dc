"""One cycle: freeze the labels, update, compare, record, and promote or refuse.

Nothing outside the workshop changes until the version is renamed into the registry, and each step
after that stands alone. So a kill at any moment leaves the registry whole.
"""

import logging
import random
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from elek.core.errors import InputError
from elek.core.settings import Settings
from elek.core.store import Database, aside, traffic
from elek.models.labels import Floats
from elek.models.moderator import Moderator
from elek.models.registry import REPORT, Registry
from elek.models.versions import Comparison, Version
from elek.trainer import suite
from elek.trainer.retraining import curriculum, gate, report
from elek.trainer.retraining.emphasis import Changes
from elek.trainer.retraining.gate import Scores
from elek.trainer.retraining.snapshot import MOST_TEXTS, Example, snapshot
from elek.trainer.retraining.update import Update

_TRAFFIC = 2000
_MOST_HELD_OUT = 2000
_COMPARED_TRAFFIC, _CHANGES = 400, 20

log = logging.getLogger(__name__)


class Outcome(NamedTuple):
    version: Version
    promoted: bool
    set_aside: int


def _read(model: Moderator, texts: Sequence[str]) -> Floats:
    """Each text's score and categories. One that cannot be scored counts as a coin's toss."""
    outputs = model.policy.labels.outputs
    found = [
        [0.5] * outputs if each.score is None else [each.score, *each.categories.values()]
        for each in model.stream(texts)
    ]
    return np.array(found, np.float32).reshape(len(texts), outputs)


def run_cycle(settings: Settings, database: Database) -> Outcome:
    """Raises `InputError` if there are too few labels to try."""
    registry, began = Registry(settings), time.monotonic()
    with registry.workshop() as folder:
        serving = registry.line()[-1]
        bundle = registry.find(serving)
        parent = registry.version(bundle.version) or Version(name=bundle.version)
        sides = {e.text_hash: e.held_out for v in registry.versions() for e in v.lessons.values()}
        frozen = aside.freeze(database, MOST_TEXTS)
        examples = snapshot(frozen.histories, parent.lessons, sides)
        _check_enough(examples, parent)

        current = Moderator.load(bundle.folder, settings=settings)
        stored = traffic.unlabelled(database, _TRAFFIC)
        found = _read(current, [each.text for each in examples])
        candidate = _update(
            current, examples, found, stored, registry.next_name(), folder, settings
        )
        log.info("comparing %s with %s", candidate.version, current.version)
        comparison = _compare(current, candidate, examples, stored, parent)
        refusals, doubted = _judge(comparison, examples, found[:, 0], current.policy.threshold)

        version = Version(
            name=candidate.version,
            parent=current.version,
            seconds=time.monotonic() - began,
            last_label=frozen.last_label,
            lessons={each.subject: each.lesson for each in examples},
            comparison=comparison,
            refusals=refusals,
        )
        (folder / REPORT).write_text(report.markdown(version), encoding="utf-8")
        aside.set_aside(database, doubted, version.name)
        registry.add(folder, version)
        promoted = not refusals and not settings.trainer.ask
        promoted = promoted and registry.promote(registry.find(version.name), over=serving)
        registry.prune(settings.trainer.keep)
    return Outcome(version, promoted, len(doubted))


def _check_enough(examples: Sequence[Example], parent: Version) -> None:
    if not any(each.new and not each.held_out for each in examples):
        raise InputError(f"there is no label to train on that {parent.name} has not met")
    if (held_out := sum(each.held_out for each in examples)) < gate.FEWEST_HELD_OUT:
        raise InputError(
            f"of {len(examples)} labelled texts {held_out} are held out, and a comparison needs "
            f"{gate.FEWEST_HELD_OUT}; label more, and more varied ones"
        )


def _update(
    current: Moderator,
    examples: Sequence[Example],
    found: Floats,
    stored: Mapping[str, str],
    name: str,
    folder: Path,
    settings: Settings,
) -> Moderator:
    training = [at for at, each in enumerate(examples) if not each.held_out]
    own = [examples[at] for at in training]
    new = sum(each.new for each in own)
    log.info(
        "%d labels to train on, %d of them new; %d held out",
        len(own),
        new,
        len(examples) - len(own),
    )
    flags = found[training, 0] >= current.policy.threshold
    wrong = [e for e, flag in zip(own, flags, strict=True) if e.new and e.abusive != flag]
    old = [at for at, each in enumerate(own) if not each.new]
    changes = Changes(
        missed=[each.text for each in wrong if each.abusive],
        fine=[each.text for each in own if each.new and not each.abusive],
        false_alarms=[each.text for each in wrong if not each.abusive],
        earlier=curriculum.labelled([own[at] for at in old], found[training][old], current),
    )
    rows = curriculum.labelled(own, found[training], current)
    if not rows:
        raise InputError("every labelled text is too long to tell where its abuse is")
    update = Update(current, rows, changes, list(stored.values()), seed=len(examples))
    candidate = Moderator.load(update.write(name, folder, settings).folder, settings=settings)
    candidate.check_health()
    return candidate


def _compare(
    current: Moderator,
    candidate: Moderator,
    examples: Sequence[Example],
    stored: Mapping[str, str],
    parent: Version,
) -> Comparison:
    def scores(texts: Sequence[str]) -> Scores:
        return Scores(_read(current, texts)[:, 0], _read(candidate, texts)[:, 0])

    held_out = [each for each in examples if each.held_out][-_MOST_HELD_OUT:]
    others = random.Random(0).sample(sorted(stored), min(len(stored), _COMPARED_TRAFFIC))
    texts = {each.subject: each.text for each in held_out} | {key: stored[key] for key in others}
    both = scores(list(texts.values()))
    gain, by_language = gate.on_labels(held_out, Scores(*(p[: len(held_out)] for p in both)))
    moves = dict(
        zip(texts, zip(both.before.tolist(), both.after.tolist(), strict=True), strict=True)
    )
    most = sorted(moves, key=lambda key: -abs(moves[key][0] - moves[key][1]))[:_CHANGES]

    rows = [row for row in suite.read() if row.language in current.languages]
    slices = gate.on_suite(rows, scores([row.text for row in rows]), current.policy.threshold)
    return Comparison(
        gain=gain,
        held_out=by_language,
        suite=slices,
        best={
            name: max(own.before, parent.comparison.best.get(name, 0))
            for name, own in slices.items()
        },
        changes={key: moves[key] for key in most},
    )


def _judge(
    comparison: Comparison, examples: Sequence[Example], scores: Floats, threshold: float
) -> tuple[list[str], list[str]]:
    """The reasons to refuse, and the subjects of the labels that are to blame."""
    refusals, doubted = [], []
    for batch in gate.flipped(examples, scores, threshold):
        refusals.append(
            f"one reviewer's {len(batch)} new labels look flipped: they call most of what the "
            "model flags fine, and most of what it passes abusive"
        )
        doubted += [each.subject for each in batch]
    if falls := list(gate.falls(comparison)):
        doubted = doubted or [
            each.subject
            for each, score in zip(examples, scores, strict=True)
            if each.new and each.abusive != (score >= threshold)
        ]
    return [*refusals, *falls, *gate.no_gain(comparison)], doubted
