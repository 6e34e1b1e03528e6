"""Statements in Wikibase's RDF: truthy triples, and statement, reference and value nodes."""

import re
from collections.abc import Iterable

import msgspec

from factmill.extractors.wikidata.full_values import keep_meaning
from factmill.extractors.wikidata.hashes import md5_hex, php_float, reference_hash, snak_hash, value_hash
from factmill.extractors.wikidata.objects import Object, decimal, item_iri, rdf_object
from factmill.extractors.wikidata.sinks import FusionSink, LineSink, Sink
from factmill.extractors.wikidata.view import EntityView
from factmill.extractors.wikidata.vocabulary import MAIN, QUALIFIER, REFERENCE, WDNO, WDREF, WDS, WDV, P, Role
from factmill.model.vocab import PROV, RDF_TYPE, WD, WDT, WIKIBASE, XSD_DOUBLE, XSD_INTEGER
from factmill.store.rdf_out import quoted
from factmill.wikibase.entities import Reference, Snak, Statement, StatementHolder, best_rank
from factmill.wikibase.values import Coordinate, EntityId, Quantity, Time

_NOT_IN_NAME = re.compile(r"[^\w\-]", re.A)
_is_item = re.compile("Q[0-9]+").fullmatch
_RANKS = {rank: f"{WIKIBASE}{rank.title()}Rank" for rank in ("preferred", "normal", "deprecated")}
_RANK = WIKIBASE + "rank"
_STATEMENT = WIKIBASE + "Statement"
_BEST_RANK = WIKIBASE + "BestRank"
_DERIVED_FROM = PROV + "wasDerivedFrom"
_PLAIN_STRINGS = frozenset({"external-id", "string"})
_ONE_ARCSECOND = 1 / 3600


class StatementWriter:
    """Writes the statements of one entity."""

    def __init__(self, view: EntityView, sink: Sink) -> None:
        self._view = view
        self._link, self._add = sink.link, sink.add
        self._fusion = sink if isinstance(sink, FusionSink) else None
        self._lines = sink if isinstance(sink, LineSink) else None
        self._described: set[str] = set()

    def write(self, subject: StatementHolder) -> None:
        datasets = self._view.datasets
        if "truthy" in datasets:
            self._truthy(subject.iri, self._view.statements(subject))
        if "statements" in datasets or "references" in datasets:
            self._nodes(subject.iri, self._view.statements(subject))

    def _truthy(self, subject: str, groups: Iterable[tuple[str, list[Statement]]]) -> None:
        sink, start = self._lines, f"<{subject}> <{WDT}"
        for key, statements in groups:
            rank = "normal" if len(statements) == 1 else best_rank(statements)
            for statement in statements:
                if statement.rank != rank and statement.rank != "preferred":
                    continue
                snak = statement.mainsnak
                value = snak.datavalue.value if snak.datavalue is not None else None
                # Nine values in ten are items or plain strings, which become lines with no conversion.
                if (
                    sink
                    and type(value) is EntityId
                    and snak.datatype == "wikibase-item"
                    and _is_item(value.id)
                ):
                    sink.lines.append(f"{start}{key}> <{WD}{value.id}>{sink.end}")
                elif sink and type(value) is str and snak.datatype in _PLAIN_STRINGS:
                    sink.lines.append(f"{start}{key}> {quoted(value)}{sink.end}")
                else:
                    self._best_value(subject, key, statement)

    def _best_value(self, subject: str, key: str, statement: Statement) -> None:
        view, fusion, snak = self._view, self._fusion, statement.mainsnak
        if view.languages and not view.shows(snak):
            return
        if snak.datavalue is not None:
            self._add(
                subject, WDT + key, rdf_object(snak.datavalue.value, view.datatype(key, snak)), "truthy"
            )
            if fusion:
                keep_meaning(fusion.claims[-1], statement, view.written)
        elif not fusion:
            # To fusion, an unknown value would be a rival to a known one.
            self._valueless(subject, _name(subject, statement), WDT, key, snak, "truthy")

    def _nodes(self, subject: str, groups: Iterable[tuple[str, list[Statement]]]) -> None:
        fusion = self._fusion
        for key, statements in groups:
            rank = best_rank(statements)
            for statement in statements:
                if self._view.shows(statement.mainsnak):
                    first = len(fusion.claims) if fusion else 0
                    self._statement(subject, key, statement, statement.rank == rank)
                    if fusion:
                        fusion.attribute(first, subject, statement)

    def _statement(self, subject: str, property_id: str, statement: Statement, is_best: bool) -> None:
        name = _name(subject, statement)
        node, link = WDS + name, self._link
        if "statements" in self._view.datasets:
            link(subject, P + property_id, node, "statements")
            link(node, RDF_TYPE, _STATEMENT, "statements")
            if is_best:
                link(node, RDF_TYPE, _BEST_RANK, "statements")
            link(node, _RANK, _RANKS[statement.rank], "statements")
            self._snak(node, name, MAIN, property_id, statement.mainsnak, "statements")
            if qualifiers := statement.qualifiers():
                self._snaks(node, name, QUALIFIER, qualifiers, "statements")
        if "references" in self._view.datasets:
            for reference in statement.references():
                self._reference(node, reference)

    def _reference(self, statement_node: str, reference: Reference) -> None:
        name = reference.hash or reference_hash(reference.snaks)
        node = WDREF + name
        self._link(statement_node, _DERIVED_FROM, node, "references")
        if node not in self._described:
            self._described.add(node)
            self._link(node, RDF_TYPE, WIKIBASE + "Reference", "references")
            self._snaks(node, name, REFERENCE, reference.snaks, "references")

    def _snaks(self, node: str, name: str, role: Role, snaks: dict[str, list[Snak]], dataset: str) -> None:
        for key, snak in self._view.snaks(snaks):
            self._snak(node, name, role, key, snak, dataset)

    def _snak(
        self,
        node: str,
        name: str,
        role: Role,
        property_id: str,
        snak: Snak,
        dataset: str,
    ) -> None:
        if snak.datavalue is None:
            self._valueless(node, name, role.simple, property_id, snak, dataset)
            return
        value = snak.datavalue.value
        simple = rdf_object(value, self._view.datatype(property_id, snak))
        self._add(node, role.simple + property_id, simple, dataset)
        if isinstance(value, (Time, Quantity, Coordinate)) and "values" in self._view.datasets:
            value_node = WDV + value_hash(value)
            self._link(node, role.node + property_id, value_node, "values")
            if value_node not in self._described:
                self._described.add(value_node)
                for predicate, term in _value_node(value, simple):
                    self._add(value_node, predicate, term, "values")

    def _valueless(
        self, subject: str, name: str, namespace: str, property_id: str, snak: Snak, dataset: str
    ) -> None:
        if snak.snaktype == "novalue":
            self._link(subject, RDF_TYPE, WDNO + property_id, dataset)
        elif snak.snaktype == "somevalue":
            blank = "_:" + md5_hex(f"{name}-{namespace}-{WDV}-{snak_hash(property_id, snak)}")
            self._add(subject, namespace + property_id, (blank, "", ""), dataset)
        else:
            self._view.context.count("wikidata.values of unknown value type, left out")


def _name(subject: str, statement: Statement) -> str:
    """The local name of a statement's node. Early revisions have statements without an id."""
    if not statement.id:
        return f"{subject.removeprefix(WD)}-{md5_hex(msgspec.json.encode(statement).decode())}"
    return _NOT_IN_NAME.sub("-", statement.id)


def _value_node(value: Time | Quantity | Coordinate, simple: Object) -> list[tuple[str, Object]]:
    if isinstance(value, Time):
        return [
            (RDF_TYPE, (WIKIBASE + "TimeValue", "", "")),
            (WIKIBASE + "timeValue", simple),
            (WIKIBASE + "timePrecision", (str(value.precision), XSD_INTEGER, "")),
            (WIKIBASE + "timeTimezone", (str(value.timezone), XSD_INTEGER, "")),
            (WIKIBASE + "timeCalendarModel", (item_iri(value.calendarmodel), "", "")),
        ]
    return _quantity_node(value, simple) if isinstance(value, Quantity) else _coordinate_node(value)


def _quantity_node(value: Quantity, amount: Object) -> list[tuple[str, Object]]:
    unit = WD + "Q199" if value.unit == "1" else item_iri(value.unit)
    bounds = {"quantityUpperBound": value.upper_bound, "quantityLowerBound": value.lower_bound}
    return [
        (RDF_TYPE, (WIKIBASE + "QuantityValue", "", "")),
        (WIKIBASE + "quantityAmount", amount),
        *[(WIKIBASE + name, decimal(bound)) for name, bound in bounds.items() if bound],
        (WIKIBASE + "quantityUnit", (unit, "", "")),
    ]


def _coordinate_node(value: Coordinate) -> list[tuple[str, Object]]:
    types = ["GlobecoordinateValue"] + ["GeoAutoPrecision"] * (value.precision is None)
    precision = _ONE_ARCSECOND if value.precision is None else value.precision
    numbers = {"geoLatitude": value.latitude, "geoLongitude": value.longitude, "geoPrecision": precision}
    return [
        *[(RDF_TYPE, (WIKIBASE + name, "", "")) for name in types],
        *[(WIKIBASE + name, (php_float(number), XSD_DOUBLE, "")) for name, number in numbers.items()],
        (WIKIBASE + "geoGlobe", (item_iri(value.globe), "", "")),
    ]
