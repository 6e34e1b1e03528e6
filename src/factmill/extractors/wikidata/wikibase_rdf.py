"""Entities in Wikibase's RDF: the `truthy` and `full` profiles, which differ only in their datasets."""

import re
from collections.abc import Collection
from functools import lru_cache

from factmill.extractors.wikidata.hashes import md5_hex
from factmill.extractors.wikidata.objects import LINK_DATATYPES
from factmill.extractors.wikidata.sinks import Sink
from factmill.extractors.wikidata.statements import StatementWriter
from factmill.extractors.wikidata.view import EntityView
from factmill.extractors.wikidata.vocabulary import DATA, MAIN, ONTOLEX, QUALIFIER, REFERENCE, WDNO, P
from factmill.extractors.wikidata.wikis import encode_title
from factmill.model.document import Document
from factmill.model.iri import dbpedia_iri
from factmill.model.vocab import (
    DCT,
    OWL,
    OWL_SAME_AS,
    RDF_TYPE,
    RDFS_LABEL,
    SCHEMA,
    SKOS,
    WD,
    WDT,
    WIKIBASE,
    XSD_DATE_TIME,
    XSD_INTEGER,
)
from factmill.wikibase.entities import (
    Described,
    Item,
    LanguageText,
    Lexeme,
    Property,
    Redirect,
    WikibaseEntity,
)

_CORE = ("truthy", "labels", "descriptions", "aliases", "lexemes", "redirects")
TRUTHY = (*_CORE, "types", "declarations")
FULL = (*TRUTHY, "statements", "references", "values", "sitelinks", "metadata")
FOR_FUSION = _CORE
FOR_KB = (*_CORE, "sitelink_counts", "dbpedia_links")
DATASETS = tuple(dict.fromkeys((*FULL, *FOR_KB)))

_LABEL_PREDICATES = (RDFS_LABEL, SKOS + "prefLabel", SCHEMA + "name")
# Wikibase declares links to lexemes, forms and senses as datatype properties.
_OBJECT_DATATYPES = LINK_DATATYPES | {"wikibase-item", "wikibase-property", "entity-schema"}


class WikibaseRdf:
    """Converts one document."""

    def __init__(self, view: EntityView, sink: Sink) -> None:
        self._view = view
        self._sink = sink

    def convert(self, document: Document) -> None:
        entity: WikibaseEntity | Redirect = document.content
        if isinstance(entity, Redirect):
            self._link(entity.iri, OWL_SAME_AS, WD + entity.target, "redirects")
            return
        if "metadata" in self._view.datasets:
            self._metadata(entity, document)
        self._link(entity.iri, RDF_TYPE, WIKIBASE + document.kind.title(), "types")
        if isinstance(entity, Described):
            self._described(entity)
        if isinstance(entity, Item):
            self._item(entity)
        elif isinstance(entity, Property) and "declarations" in self._view.datasets:
            self._declarations(entity)
        elif isinstance(entity, Lexeme):
            self._lexeme(entity)
        statements = StatementWriter(self._view, self._sink)
        for subject in entity.subjects:
            statements.write(subject)

    def _link(self, subject: str, predicate: str, target: str, dataset: str) -> None:
        if dataset in self._view.datasets:
            self._sink.link(subject, predicate, target, dataset)

    def _terms(
        self, subject: str, predicates: tuple[str, ...], terms: Collection[LanguageText], dataset: str
    ) -> None:
        self._sink.terms(subject, predicates, self._view.terms(terms), dataset)

    def _described(self, entity: Described) -> None:
        datasets, iri = self._view.datasets, entity.iri
        if "labels" in datasets:
            self._terms(iri, _LABEL_PREDICATES, entity.labels.values(), "labels")
        if "descriptions" in datasets:
            self._terms(iri, (SCHEMA + "description",), entity.descriptions.values(), "descriptions")
        if "aliases" in datasets:
            self._terms(iri, (SKOS + "altLabel",), entity.alias_terms(), "aliases")

    def _item(self, item: Item) -> None:
        datasets, iri = self._view.datasets, item.iri
        if "sitelinks" in datasets:
            self._articles(item)
        if "sitelink_counts" in datasets:
            count = str(len(item.sitelinks))
            self._sink.add(iri, WIKIBASE + "sitelinks", (count, XSD_INTEGER, ""), "sitelink_counts")
        if "dbpedia_links" in datasets:
            for wiki, link in self._view.sitelinks(item):
                if wiki.group == "wikipedia":
                    self._link(iri, OWL_SAME_AS, dbpedia_iri(link.title, wiki.code), "dbpedia_links")

    def _articles(self, item: Item) -> None:
        iri = item.iri
        for wiki, link in self._view.sitelinks(item):
            article = f"{wiki.root}wiki/{encode_title(link.title)}"
            self._sink.article(article, iri, wiki, link.title)
            for badge in link.badges:
                self._sink.link(article, WIKIBASE + "badge", WD + badge, "sitelinks")

    def _metadata(self, entity: WikibaseEntity, document: Document) -> None:
        node = DATA + entity.id
        self._link(node, RDF_TYPE, SCHEMA + "Dataset", "metadata")
        self._link(node, SCHEMA + "about", entity.iri, "metadata")
        if document.date:
            self._sink.add(node, SCHEMA + "dateModified", (document.date, XSD_DATE_TIME, ""), "metadata")
        snaks = [
            (property_id, statement.mainsnak)
            for subject in entity.subjects
            for property_id, statements in subject.claims.items()
            for statement in statements
        ]
        numbers = {SCHEMA + "version": document.revision, WIKIBASE + "statements": len(snaks)}
        if isinstance(entity, Item):
            numbers[WIKIBASE + "sitelinks"] = len(entity.sitelinks)
            numbers[WIKIBASE + "identifiers"] = self._view.count_identifiers(snaks)
        for predicate, number in numbers.items():
            if number is not None:
                self._sink.add(node, predicate, (str(number), XSD_INTEGER, ""), "metadata")

    def _declarations(self, entity: Property) -> None:
        simple = "ObjectProperty" if entity.datatype in _OBJECT_DATATYPES else "DatatypeProperty"
        iri = entity.iri
        if entity.datatype:
            self._sink.link(iri, WIKIBASE + "propertyType", _property_type(entity.datatype), "declarations")
        for link, namespace, kind in (
            ("directClaim", WDT, simple),
            ("claim", P, "ObjectProperty"),
            ("statementProperty", MAIN.simple, simple),
            ("statementValue", MAIN.node, "ObjectProperty"),
            ("qualifier", QUALIFIER.simple, simple),
            ("qualifierValue", QUALIFIER.node, "ObjectProperty"),
            ("reference", REFERENCE.simple, simple),
            ("referenceValue", REFERENCE.node, "ObjectProperty"),
            ("novalue", WDNO, "Class"),
        ):
            self._sink.link(iri, WIKIBASE + link, namespace + entity.id, "declarations")
            self._sink.link(namespace + entity.id, RDF_TYPE, OWL + kind, "declarations")
        restriction = "_:" + md5_hex(f"owl:complementOf-wikidata-{entity.id}")
        for subject, predicate, target in (
            (WDNO + entity.id, OWL + "complementOf", restriction),
            (restriction, RDF_TYPE, OWL + "Restriction"),
            (restriction, OWL + "onProperty", WDT + entity.id),
            (restriction, OWL + "someValuesFrom", OWL + "Thing"),
        ):
            self._sink.add(subject, predicate, (target, "", ""), "declarations")

    def _lexeme(self, lexeme: Lexeme) -> None:
        iri = lexeme.iri
        self._link(iri, RDF_TYPE, ONTOLEX + "LexicalEntry", "types")
        for kind, parts, ontolex in (
            ("Form", lexeme.forms, "Form"),
            ("Sense", lexeme.senses, "LexicalSense"),
        ):
            for part in parts:
                self._link(part.iri, RDF_TYPE, WIKIBASE + kind, "types")
                self._link(part.iri, RDF_TYPE, ONTOLEX + ontolex, "types")
        if "lexemes" not in self._view.datasets:
            return
        self._terms(iri, (RDFS_LABEL, WIKIBASE + "lemma"), lexeme.lemmas.values(), "lexemes")
        self._link(iri, DCT + "language", WD + lexeme.language, "lexemes")
        self._link(iri, WIKIBASE + "lexicalCategory", WD + lexeme.category, "lexemes")
        for form in lexeme.forms:
            self._link(iri, ONTOLEX + "lexicalForm", form.iri, "lexemes")
            predicates = (ONTOLEX + "representation", RDFS_LABEL)
            self._terms(form.iri, predicates, form.representations.values(), "lexemes")
            for feature in form.features:
                self._link(form.iri, WIKIBASE + "grammaticalFeature", WD + feature, "lexemes")
        for sense in lexeme.senses:
            self._link(iri, ONTOLEX + "sense", sense.iri, "lexemes")
            self._terms(sense.iri, (SKOS + "definition", RDFS_LABEL), sense.glosses.values(), "lexemes")


@lru_cache(maxsize=64)
def _property_type(datatype: str) -> str:
    if datatype == "entity-schema":
        return WIKIBASE + "WikibaseEntitySchema"
    return WIKIBASE + "".join(part[0].upper() + part[1:] for part in re.findall("[A-Za-z0-9]+", datatype))
