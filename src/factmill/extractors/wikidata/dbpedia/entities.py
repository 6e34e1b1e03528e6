"""Entities in DBpedia's datasets: terms and links here, statements and lexemes beside it."""

from collections.abc import Callable, Collection

from factmill.extractors.wikidata.dbpedia.datasets import INTERLANGUAGE, MAPPED_LANGUAGES, RESOURCE
from factmill.extractors.wikidata.dbpedia.lexemes import lexeme_claims
from factmill.extractors.wikidata.dbpedia.mapping import PropertyMapping
from factmill.extractors.wikidata.dbpedia.statements import DbpediaStatements
from factmill.extractors.wikidata.view import EntityView
from factmill.extractors.wikidata.wikis import term_tag
from factmill.model.claim import Claim
from factmill.model.iri import dbpedia_iri
from factmill.model.vocab import DBO, OWL_SAME_AS, RDF_LANG_STRING, RDFS_LABEL, WD
from factmill.wikibase.entities import Described, Item, LanguageText, Lexeme, Redirect, WikibaseEntity

_TERMS: dict[str, tuple[str, Callable[[Described], Collection[LanguageText]]]] = {
    "labels": (RDFS_LABEL, lambda entity: entity.labels.values()),
    "description": (DBO + "description", lambda entity: entity.descriptions.values()),
    "alias": (DBO + "alias", Described.alias_terms),
}


class DbpediaRdf:
    """Converts one document."""

    def __init__(self, view: EntityView, mapping: PropertyMapping, *, for_fusion: bool) -> None:
        self._view = view
        self._claims: list[Claim] = []
        self._statements = DbpediaStatements(view, mapping, self._claims, for_fusion=for_fusion)

    def convert(self, entity: WikibaseEntity | Redirect) -> list[Claim]:
        if isinstance(entity, Redirect):
            namespace = RESOURCE if entity.id.startswith("Q") else WD
            self._same(namespace + entity.id, namespace + entity.target, "redirects")
        elif isinstance(entity, Lexeme):
            return lexeme_claims(entity, self._view) if "lexemes" in self._view.datasets else []
        elif isinstance(entity, Described):
            self._terms(entity)
            if isinstance(entity, Item):
                self._links(entity)
            self._statements.write(entity)
        return self._claims

    def _same(self, subject: str, target: str, dataset: str) -> None:
        if dataset in self._view.datasets:
            self._claims.append(Claim(subject, OWL_SAME_AS, target, "", "", dataset))

    def _terms(self, entity: Described) -> None:
        is_item, datasets = isinstance(entity, Item), self._view.datasets
        subject = RESOURCE + entity.id if is_item else entity.iri
        for name, (predicate, terms_of) in _TERMS.items():
            mapped, other = (name, name + "_nmw") if is_item else ("properties", "properties")
            if mapped not in datasets and other not in datasets:
                continue
            for term in self._view.terms(terms_of(entity)):
                dataset = mapped if term.language in MAPPED_LANGUAGES else other
                tag = term_tag(term.language)
                if term.language != "simple" and not 2 <= len(tag.partition("-")[0]) <= 3:
                    self._view.context.count("wikidata.terms in unknown languages, left out")
                elif dataset in datasets:
                    self._claims.append(Claim(subject, predicate, term.value, RDF_LANG_STRING, tag, dataset))

    def _links(self, item: Item) -> None:
        subject, datasets = RESOURCE + item.id, self._view.datasets
        self._same(subject, item.iri, "sameas_wikidata")
        if not any(name.startswith((INTERLANGUAGE, "sameas_all_wikis")) for name in datasets):
            return
        resources = {
            wiki.code: dbpedia_iri(link.title, wiki.code)
            for wiki, link in self._view.sitelinks(item)
            if wiki.group == "wikipedia"
        }
        for resource in resources.values():
            self._same(subject, resource, "sameas_all_wikis")
        mapped = {code: resource for code, resource in resources.items() if code in MAPPED_LANGUAGES}
        for code, resource in mapped.items():
            if (dataset := f"{INTERLANGUAGE}_{code}") in datasets:
                others = (other for other in mapped.values() if other != resource)
                self._claims += [Claim(resource, OWL_SAME_AS, other, "", "", dataset) for other in others]
