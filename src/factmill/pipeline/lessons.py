"""The observe and learn stages, for extractors that look at all documents before they read any."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from factmill.engine.documents import DocumentPass
from factmill.extractors.apply import extractors_key
from factmill.extractors.base import Learner, Observed
from factmill.model.document import digest
from factmill.pipeline.carry import CarriedWork
from factmill.pipeline.observations import observe_files, observed_share
from factmill.pipeline.sources import Source
from factmill.pipeline.stage import Stage
from factmill.store.files import unseal


@dataclass
class Lessons:
    passes: list[DocumentPass] = field(default_factory=list)
    carried: dict[str, CarriedWork] = field(default_factory=dict)
    """By source."""
    texts: dict[str, str] = field(default_factory=dict)
    """What each learner now uses, by its name."""
    learned_from: dict[str, str] = field(default_factory=dict)
    """For each learned file, a digest of the settings and the KB, and then one of the documents."""


def learn(sources: list[Source], stage: Stage, cache: Path, learned_from: Mapping[str, str]) -> Lessons:
    """Teach each learner. Its last file is built on, or simply kept, as far as `learned_from` still holds."""
    pupils: dict[type[Learner], list[Learner]] = {}
    for source in sources:
        for learner in _learners(source):
            pupils.setdefault(type(learner), []).append(learner)
    edited = {kind: stage.learned.edited(f"{kind.name}.toml") for kind in pupils}
    lessons = Lessons()
    stage.time.switch("observing")
    seen = _observe(sources, [kind for kind in pupils if edited[kind] is None], stage, cache, lessons)
    for kind, members in pupils.items():
        stage.time.switch(f"learning: {kind.name}")
        name, text = f"{kind.name}.toml", edited[kind]
        if text is None:
            settings = digest(*sorted({extractors_key([learner]) for learner in members}))
            key = lessons.learned_from[name] = f"{settings} {digest(*(mark for _, mark in seen[kind]))}"
            before = learned_from.get(name, "")
            stored = stage.learned.stored(name) if before.startswith(settings) else None
            text = unseal(stored) if stored else None
            if text is None or before != key:
                text = kind.learn([observed for observed, _ in seen[kind]], text)
            stage.learned.put(name, text)
        lessons.texts[kind.name] = text
        for learner in members:
            learner.use(text, str(stage.learned.folder / name))
    return lessons


def _learners(source: Source) -> list[Learner]:
    return [e for e in source.extractors if isinstance(e, Learner) and e.needs_learning()]


def _observe(
    sources: list[Source], kinds: Sequence[type[Learner]], stage: Stage, cache: Path, lessons: Lessons
) -> dict[type[Learner], list[tuple[Observed, str]]]:
    """One pass over each source serves all its learners. What they saw comes with a mark of the documents."""
    seen: dict[type[Learner], list[tuple[Observed, str]]] = {kind: [] for kind in kinds}
    read = {kind: [s for s in sources if kind in map(type, _learners(s))] for kind in kinds}
    shares = {kind: observed_share(kind, [file for s in read[kind] for file in s.files]) for kind in kinds}
    for source in sources:
        if learners := [(e, shares[type(e)]) for e in _learners(source) if type(e) in shares]:
            found, done, lessons.carried[source.name] = observe_files(
                source.files, learners, source.name, cache, stage.engine, source.lang, carry=True
            )
            lessons.passes.append(done)
            files = digest(source.name, source.lang, repr(sorted(done.digests.items())))
            for observed, (learner, share) in zip(found, learners, strict=True):
                seen[type(learner)].append((observed, f"{files} {share} {done.summary.used}"))
    return seen
