"""Statements in DBpedia's datasets: raw, mapped to the ontology, reified, and with their references."""

import re
from collections import Counter
from collections.abc import Iterator

from factmill.extractors.wikidata.dbpedia.datasets import MAPPED, RAW, RESOURCE
from factmill.extractors.wikidata.dbpedia.mapping import ERRORS, PropertyMapping
from factmill.extractors.wikidata.dbpedia.values import dbpedia_object
from factmill.extractors.wikidata.full_values import locate
from factmill.extractors.wikidata.hashes import md5_hex
from factmill.extractors.wikidata.objects import Object, unit_iri
from factmill.extractors.wikidata.view import EntityView
from factmill.model.claim import Claim
from factmill.model.vocab import DBO, RDF, RDF_TYPE, WD, XSD_DECIMAL
from factmill.wikibase.entities import Described, Item, Snak, Statement, best_rank
from factmill.wikibase.values import YEAR, EntityId, Quantity, Time, Value

_SPLIT = "wikidata_duplicate_iri_split"
_NOT_MAPPED = (*RAW, _SPLIT, "references", "properties")
_MAPPED_REIFIED = "mappingbased_properties_reified"


class DbpediaStatements:
    """Appends the claims of one entity's statements to a list."""

    def __init__(
        self, view: EntityView, mapping: PropertyMapping, claims: list[Claim], *, for_fusion: bool
    ) -> None:
        self._view = view
        self._mapping = mapping
        self._claims = claims
        self._for_fusion = for_fusion

    def write(self, entity: Described) -> None:
        datasets = self._view.datasets
        is_item = isinstance(entity, Item)
        mapped = is_item and any(name in datasets for name in (*MAPPED, "sameas_wikidata"))
        if not mapped and not any(name in datasets for name in _NOT_MAPPED):
            return
        subject = RESOURCE + entity.id if is_item else entity.iri
        for property_id, statements in self._view.statements(entity):
            rank = best_rank(statements)
            for statement, value, node in self._reified(f"{RESOURCE}{entity.id}_{property_id}_", statements):
                first = len(self._claims)
                datatype = self._view.datatype(property_id, statement.mainsnak)
                term = dbpedia_object(value, datatype)
                self._add(subject, WD + property_id, term, "raw" if is_item else "properties")
                self._raw_node(node, subject, property_id, term, statement)
                if mapped and statement.rank == rank:
                    self._mapped(node, subject, property_id, value, datatype, statement)
                if self._for_fusion:
                    _keep_meaning(self._claims[first:], subject, statement, self._view.written)

    def _add(self, subject: str, predicate: str, term: Object, dataset: str, *, node: bool = False) -> None:
        if dataset in self._view.datasets:
            self._claims.append(Claim(subject, predicate, *term, dataset, node))

    def _reified(self, stem: str, statements: list[Statement]) -> Iterator[tuple[Statement, Value, str]]:
        """The statements that have a value, each with a node of its own."""
        valued = [
            (statement, value, stem + _value_name(value))
            for statement in statements
            if (value := statement.value) is not None and self._view.shows(statement.mainsnak)
        ]
        uses = Counter(node for _, _, node in valued)
        taken: set[str] = set()
        for position, (statement, value, node) in enumerate(valued):
            if uses[node] == 1:
                yield statement, value, node
                continue
            split = f"{node}_{re.sub('[^0-9A-Za-z]', '', statement.id.rpartition('$')[2])[:5]}"
            if split in taken:
                split = f"{split}_{position}"
            taken.add(split)
            self._add(node, DBO + "wikidataSplitIri", (split, "", ""), _SPLIT, node=True)
            yield statement, value, split

    def _reify(self, node: str, subject: str, predicate: str, term: Object, dataset: str) -> None:
        if dataset in self._view.datasets:
            self._claims += (
                Claim(node, RDF_TYPE, RDF + "Statement", "", "", dataset, True),
                Claim(node, RDF + "subject", subject, "", "", dataset, True),
                Claim(node, RDF + "predicate", predicate, "", "", dataset, True),
                Claim(node, RDF + "object", *term, dataset, True),
            )

    def _raw_node(
        self, node: str, subject: str, property_id: str, term: Object, statement: Statement
    ) -> None:
        self._reify(node, subject, WD + property_id, term, "raw_reified")
        if "raw_reified_qualifiers" in self._view.datasets:
            for key, value, datatype in self._values(statement.qualifiers()):
                self._add(
                    node, WD + key, dbpedia_object(value, datatype), "raw_reified_qualifiers", node=True
                )
        if "references" in self._view.datasets:
            for reference in statement.references():
                for _, value, datatype in self._values(reference.snaks):
                    self._add(
                        node, DBO + "reference", dbpedia_object(value, datatype), "references", node=True
                    )

    def _mapped(
        self, node: str, subject: str, property_id: str, value: Value, datatype: str, statement: Statement
    ) -> None:
        reified = False
        for predicate, term, dataset in self._mapping.apply(property_id, value, datatype):
            self._add(subject, predicate, term, dataset)
            if dataset == "instance_types":
                for name in self._mapping.ontology.related.get(term[0], ()):
                    self._add(subject, RDF_TYPE, (name, "", ""), "instance_types_transitive")
            if dataset != ERRORS:
                self._reify(node, subject, predicate, term, _MAPPED_REIFIED)
                reified = True
        if reified and f"{_MAPPED_REIFIED}_qualifiers" in self._view.datasets:
            for qualifier in self._values(statement.qualifiers()):
                for predicate, term, dataset in self._mapping.apply(*qualifier):
                    if dataset != ERRORS:
                        self._add(node, predicate, term, f"{_MAPPED_REIFIED}_qualifiers", node=True)

    def _values(self, snaks: dict[str, list[Snak]]) -> Iterator[tuple[str, Value, str]]:
        for key, snak in self._view.snaks(snaks):
            if snak.datavalue:
                yield key, snak.datavalue.value, self._view.datatype(key, snak)


def _value_name(value: Value) -> str:
    if isinstance(value, EntityId) and value.id.startswith("Q"):
        return value.id
    return "V" + md5_hex(" ".join(dbpedia_object(value, "")))[:5]


def _keep_meaning(claims: list[Claim], subject: str, statement: Statement, written: str) -> None:
    value = statement.value
    for claim in claims:
        locate(claim, statement, written)
        if claim.subject != subject:
            claim.scope = ""
            continue
        if isinstance(value, Quantity) and claim.datatype == unit_iri(value) != "":
            claim.datatype, claim.unit = XSD_DECIMAL, claim.datatype
        elif isinstance(value, Time) and value.precision < YEAR:
            claim.precision = value.precision
