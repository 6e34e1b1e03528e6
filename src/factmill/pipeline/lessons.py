"""The observe and learn stages, for extractors that look at all documents before they read any."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from factmill.engine.documents import DocumentPass
from factmill.extractors.apply import extractors_key
from factmill.extractors.base import Learner
from factmill.model.document import digest
from factmill.pipeline.observations import observe_files
from factmill.pipeline.sources import Source
from factmill.pipeline.stage import Stage
from factmill.store.files import unseal


@dataclass
class Lessons:
    passes: list[DocumentPass] = field(default_factory=list)
    texts: dict[str, str] = field(default_factory=dict)
    """What each learner now uses, by its name."""
    learned_from: dict[str, str] = field(default_factory=dict)


def learn(sources: list[Source], stage: Stage, cache: Path, learned_from: Mapping[str, str]) -> Lessons:
    """Teach each learner. Its last file is built on if `learned_from` shows the same settings and KB."""
    pupils: dict[type[Learner], list[tuple[Source, Learner]]] = {}
    for source in sources:
        for extractor in source.extractors:
            if isinstance(extractor, Learner) and extractor.needs_learning():
                pupils.setdefault(type(extractor), []).append((source, extractor))
    lessons = Lessons()
    for kind, members in pupils.items():
        name = f"{kind.name}.toml"
        text = stage.learned.edited(name)
        if text is None:
            seen = [observe_files(s.files, e, s.name, cache, stage.engine, s.lang) for s, e in members]
            lessons.passes += [done for _, done in seen]
            key = lessons.learned_from[name] = digest(*sorted({extractors_key([e]) for _, e in members}))
            stored = stage.learned.stored(name) if learned_from.get(name) == key else None
            text = kind.learn([observed for observed, _ in seen], stored and unseal(stored))
            stage.learned.put(name, text)
        lessons.texts[kind.name] = text
        for _, learner in members:
            learner.use(text, str(stage.learned.folder / name))
    return lessons
