"""The `sites` extractor: learns the wrappers of the templated sites in its sources, and applies them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar, Literal

from msgspec import field, json

from factmill.extractors.base import Environment, Learner, Observed, Settings
from factmill.extractors.sites import drift, entities, templates
from factmill.extractors.sites.claims import DATASETS, ClaimWriter
from factmill.extractors.sites.learning import Base, SourceLesson, learn_wrapper
from factmill.extractors.sites.likeness import Gazetteer
from factmill.extractors.sites.reading import PageReading, SiteIndex
from factmill.extractors.sites.sampling import PageObservation, observation
from factmill.extractors.sites.seeds import read_examples, read_gazetteers
from factmill.extractors.sites.wrapper import Wrapper, load_wrapper, parse_wrapper, wrapper_text
from factmill.model.claim import Claim
from factmill.model.context import Context
from factmill.model.document import Document, digest
from factmill.model.errors import FactmillError, suggest
from factmill.model.iri import compact, expand
from factmill.pages.subject import page_subject
from factmill.store.text import read_text


class SitesSettings(Settings, kw_only=True):
    wrapper: str = ""
    gazetteers: str = ""
    examples: str = ""
    class_: str = field(default="", name="class")
    properties: dict[str, str] = field(default_factory=dict)
    """By attribute."""
    keys: list[str] = field(default_factory=list)
    """The attributes that identify an entity everywhere."""
    method: Literal["full", "base"] = "full"
    paths: int = 1
    keep_boilerplate: bool = False

    def __post_init__(self) -> None:
        for name in filter(None, (self.class_, *self.properties.values())):
            expand(name)
        if self.wrapper and (self.gazetteers or self.examples):
            raise ValueError(
                "give a `wrapper` to apply, or `gazetteers` or `examples` to learn one, not both"
            )
        if self.paths < 1:
            raise ValueError("`paths` must be 1 or more")


class SitesExtractor(Learner):
    """Pages that share a template, one entity each."""

    name = "sites"
    accepts = ("html",)
    datasets = DATASETS
    settings_type = SitesSettings
    settings: SitesSettings
    report_title = "Site wrappers"
    report_tables: ClassVar = {"rules": ("Rules", "What each rule found, with sample values.")}

    def __init__(self, settings: SitesSettings | None = None, environment: Environment | None = None) -> None:
        super().__init__(settings, environment)
        settings, folder = self.settings, self.environment.folder
        self.wrapper = load_wrapper(folder / settings.wrapper) if settings.wrapper else Wrapper()
        self._index = SiteIndex(self.wrapper.sites)
        self.gazetteers = read_gazetteers(folder / settings.gazetteers) if settings.gazetteers else {}
        self.examples = read_examples(folder / settings.examples) if settings.examples else []
        self._listed = bool(self.gazetteers or self.examples)
        self.class_iri = self._checked_class()

    def _checked_class(self) -> str:
        iri, kb = expand(self.settings.class_) if self.settings.class_ else "", self.environment.kb
        if not iri or kb is None or self._listed or self.settings.wrapper:
            return iri
        iri = kb.resolve([iri]).get(iri, iri)
        if not next(kb.members(iri), None):
            largest = sorted(kb.classes().values(), key=lambda info: (-info.size, info.iri))[:12]
            hint = suggest(compact(iri), [compact(info.iri) for info in largest if info.size])
            raise FactmillError(f"the knowledge base has no entity of the class {compact(iri)}: {hint}")
        return iri

    def fits(self) -> bool:
        return bool(self._listed or self.settings.wrapper or self.environment.kb)

    def needs_learning(self) -> bool:
        return not self.settings.wrapper

    def fingerprint(self) -> str:
        """A learned wrapper is left to `learned_for`, so that a new site costs the others nothing."""
        given = self.wrapper if self.settings.wrapper else None
        return digest(super().fingerprint(), json.encode([self.gazetteers, self.examples, given]))

    def observe(self, document: Document, context: Context) -> Iterator[PageObservation]:
        kb = self.environment.kb
        if self._listed or kb is None:
            yield observation(document, seeded=any(example.is_of(document.id) for example in self.examples))
        # Left to itself it keeps only the pages about known entities, so a crawl costs little.
        elif self.class_iri or _may_be_templated(document):
            known = entities.recognise(kb, document, [self.class_iri] if self.class_iri else [])
            if known or self.class_iri:
                yield observation(document, seeded=known is not None)

    def lesson(self, observed: Observed) -> SourceLesson:
        settings = self.settings
        return SourceLesson(
            observed.observations,
            {name: Gazetteer(known) for name, known in self.gazetteers.items()},
            self.examples,
            self.environment.kb,
            self.class_iri,
            {name: expand(iri) for name, iri in settings.properties.items()},
            settings.keys,
            self.environment.base,
            Base(settings.paths, settings.keep_boilerplate) if settings.method == "base" else None,
        )

    @classmethod
    def learn(cls, observed: Sequence[Observed], previous: str | None) -> str:
        ordered = sorted(observed, key=lambda each: each.source)
        lessons = [each.extractor.lesson(each) for each in ordered if isinstance(each.extractor, cls)]
        earlier = parse_wrapper(previous, "the last run's wrapper") if previous else None
        wrapper = learn_wrapper(lessons, earlier)
        return previous if previous and wrapper == earlier else wrapper_text(wrapper)

    def use(self, learned: str, name: str) -> None:
        if self.needs_learning():
            self.wrapper = parse_wrapper(learned, name)
            self._index = SiteIndex(self.wrapper.sites)

    def learned_for(self, source: str) -> str:
        sites = self._index.bearing_on(templates.domain_of(source)) if self.needs_learning() else []
        return repr(sites)

    def supplied_files(self) -> list[tuple[str, str]]:
        name = self.settings.wrapper
        return [(f"wrappers/{name}", read_text(self.environment.folder / name))] if name else []

    def read(self, document: Document, context: Context) -> PageReading | None:
        """None for a page that belongs to none of the wrapper's sites."""
        record = self._index.read(document)
        if record:
            drift.note(record, context)
        elif self.settings.wrapper:
            drift.note_stranger(context)
        return record

    def extract(self, document: Document, context: Context) -> Iterable[Claim]:
        record = self.read(document, context)
        return self._writer.claims(record, document, context) if record else ()

    @cached_property
    def _writer(self) -> ClaimWriter:
        return ClaimWriter(self.environment)

    def summarise(self, notes: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
        section = drift.summarise(self.wrapper.sites, notes)
        if self.needs_learning() and (self._listed or self.class_iri) and not section.get("rules"):
            section.setdefault("warnings", []).append(
                "sites: no rule was learned: the pages share no template, or show none of the attributes"
            )
        return section


def _may_be_templated(document: Document) -> bool:
    """Wikipedia's articles are written by hand, and their infoboxes are read as records."""
    subject = page_subject(document)
    return not subject.wiki and subject.kind in ("entity", "home")
