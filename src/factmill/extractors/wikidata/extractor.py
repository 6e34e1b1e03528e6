"""The `wikidata` extractor: its settings, its filters, and the choice of profile."""

from collections.abc import Iterable, Sequence
from typing import Literal

from factmill.extractors.base import Environment, Extractor, Settings
from factmill.extractors.wikidata import wikibase_rdf
from factmill.extractors.wikidata.dbpedia import datasets as dbpedia_datasets
from factmill.extractors.wikidata.dbpedia.entities import DbpediaRdf
from factmill.extractors.wikidata.dbpedia.mapping import PropertyMapping
from factmill.extractors.wikidata.lists import entity_ids, read_datatypes, read_ids
from factmill.extractors.wikidata.sinks import ClaimSink, FusionSink, LineSink
from factmill.extractors.wikidata.survey import DatatypeSurvey, Finding, Survey, gather, is_xml_dump
from factmill.extractors.wikidata.taxonomy import Taxonomy, read_taxonomy
from factmill.extractors.wikidata.view import EntityView
from factmill.model.claim import Claim
from factmill.model.context import Context
from factmill.model.document import Document, digest
from factmill.model.errors import Reject, Skip, UsageError, suggest
from factmill.model.iri import language_tag
from factmill.sources.files import InputFile
from factmill.wikibase.entities import Property, Redirect, WikibaseEntity
from factmill.wikibase.values import EntityId

Profile = Literal["truthy", "full", "dbpedia"]


class WikidataSettings(Settings, kw_only=True):
    """Each is described in docs/wikidata.md."""

    profile: Profile = "truthy"
    datasets: tuple[str, ...] = ()
    languages: tuple[str, ...] = ()
    properties: tuple[str, ...] = ()
    ids: tuple[str, ...] = ()
    id_file: str = ""
    classes: tuple[str, ...] = ()
    without_classes: tuple[str, ...] = ()
    taxonomy: str = ""
    property_types: str = ""
    ontology: str = ""
    mapping: str = ""


class WikidataExtractor(Extractor):
    """Statements, terms and links of Wikidata's items, properties and lexemes."""

    name = "wikidata"
    accepts = ("item", "property", "lexeme", "redirect")
    datasets = tuple(dict.fromkeys((*wikibase_rdf.DATASETS, *dbpedia_datasets.DATASETS)))
    settings_type = WikidataSettings
    checked = True
    settings: WikidataSettings

    def __init__(self, settings: WikidataSettings | None = None, environment: Environment | None = None):
        super().__init__(settings, environment)
        given, folder = self.settings, self.environment.folder
        self.chosen = self._choose_datasets()
        self._languages = _languages(given.languages)
        self._properties = entity_ids(given.properties, "P")
        self._ids = entity_ids(given.ids, "QPL")
        if given.id_file:
            self._ids |= read_ids(folder / given.id_file)
        self._classes = entity_ids(given.classes, "Q")
        self._unwanted = entity_ids(given.without_classes, "Q")
        self._datatypes = read_datatypes(folder / given.property_types) if given.property_types else {}
        self._mapping = PropertyMapping.read(
            folder / given.ontology if given.ontology else None,
            folder / given.mapping if given.mapping else None,
        )
        if given.taxonomy:
            self._adopt({}, read_taxonomy(folder / given.taxonomy))

    def _choose_datasets(self) -> frozenset[str]:
        given = self.settings
        if given.profile == "dbpedia":
            return dbpedia_datasets.choose(given.datasets, mapped=bool(given.ontology or given.mapping))
        if given.ontology or given.mapping:
            raise UsageError("an ontology or mapping is only used by the dbpedia profile: choose that one")
        for name in given.datasets:
            if name not in wikibase_rdf.DATASETS:
                hint = suggest(name, wikibase_rdf.DATASETS)
                raise UsageError(f"the {given.profile} profile has no dataset {name!r}: {hint}")
        truthy = wikibase_rdf.FOR_FUSION if self.environment.for_fusion else wikibase_rdf.TRUTHY
        return frozenset(given.datasets or (wikibase_rdf.FULL if given.profile == "full" else truthy))

    def fingerprint(self) -> str:
        sets = (self._ids, self._classes, self._unwanted, self._datatypes.items())
        return digest(*(repr(sorted(members)) for members in sets), self._mapping.fingerprint())

    @property
    def needs_taxonomy(self) -> bool:
        """Whether a first pass has to find the subclasses of some classes."""
        typed = self.settings.ontology and self.chosen & dbpedia_datasets.NEED_TAXONOMY
        return bool(self._classes or self._unwanted or typed) and not self.settings.taxonomy

    @property
    def reads_all(self) -> bool:
        """Whether it wants every entity's terms and statements."""
        filters = (self._properties, self._ids, self._classes, self._unwanted, self.settings.datasets)
        return not any(filters)

    def survey(self, inputs: Sequence[InputFile]) -> Survey | None:
        if self.needs_taxonomy:
            return Survey()
        return (
            DatatypeSurvey() if not self.settings.property_types and any(map(is_xml_dump, inputs)) else None
        )

    def surveyed(self, observations: Iterable[Finding]) -> None:
        datatypes, taxonomy = gather(observations)
        self._adopt(datatypes, taxonomy if self.needs_taxonomy else None)

    def _adopt(self, datatypes: dict[str, str], taxonomy: Taxonomy | None) -> None:
        """Take in what a first pass found. A given table of datatypes wins."""
        self._datatypes = datatypes | self._datatypes
        if taxonomy is None:
            return
        self._classes = taxonomy.descendants(self._classes)
        self._unwanted = taxonomy.descendants(self._unwanted)
        self._mapping.classes = taxonomy.nearest(self._mapping.classes)

    def extract(self, document: Document, context: Context) -> list[Claim]:
        view, for_fusion = self._view(document, context), self.environment.for_fusion
        if self.settings.profile == "dbpedia":
            return DbpediaRdf(view, self._mapping, for_fusion=for_fusion).convert(document.content)
        sink = FusionSink() if for_fusion else ClaimSink()
        wikibase_rdf.WikibaseRdf(view, sink).convert(document)
        return sink.claims

    def lines(self, document: Document, context: Context, *, quads: bool) -> bytes:
        """What `extract` gives in Wikibase's profiles, as N-Triples or N-Quads, with no claims between."""
        sink = LineSink(document.graph if quads else "")
        try:
            wikibase_rdf.WikibaseRdf(self._view(document, context), sink).convert(document)
        except Reject as error:
            context.fail(f"{self.name}: {error}")
            return b""
        data, count = sink.finish()
        context.count(f"claims.{self.name}", count)
        return data

    def _view(self, document: Document, context: Context) -> EntityView:
        self._filter(document.content)
        written = document.date[:10]
        return EntityView(self.chosen, self._languages, self._properties, self._datatypes, context, written)

    def _filter(self, entity: WikibaseEntity | Redirect) -> None:
        names = (entity.id, entity.target) if isinstance(entity, Redirect) else (entity.id,)
        if self._ids and self._ids.isdisjoint(names):
            raise Skip("not in the list of ids")
        if not self._classes and not self._unwanted:
            return
        types = set() if isinstance(entity, Redirect) else {v.id for v in entity.values("P31", EntityId)}
        if not self._unwanted.isdisjoint(types):
            raise Skip("of a class that is left out")
        if self._classes and self._classes.isdisjoint(types) and not self._explains_others(entity):
            raise Skip("not of a chosen class")

    def _explains_others(self, entity: WikibaseEntity | Redirect) -> bool:
        """A knowledge base needs its classes, its properties and the former ids of its entities too."""
        is_schema = entity.id in self._classes or isinstance(entity, Property | Redirect)
        return self.environment.for_fusion and is_schema


def _languages(names: Iterable[str]) -> frozenset[str]:
    """With `mul`, whose terms hold in every language."""
    codes = {code.strip().lower().replace("_", "-") for name in names for code in name.split(",")}
    for code in sorted(codes):
        if code != "simple" and not 2 <= len(language_tag(code).partition("-")[0]) <= 3:
            raise UsageError(f"{code!r} is not a language code: write one such as en or pt-br")
    return frozenset(codes and codes | {"mul"})
