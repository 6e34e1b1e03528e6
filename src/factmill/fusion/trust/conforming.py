"""Giving a claim's value the datatype, unit or entity that the knowledge base uses for its property."""

from collections.abc import Mapping

from factmill.fusion.trust.groups import GroupNotation
from factmill.kb.interface import KnowledgeBase
from factmill.kb.known import Known
from factmill.kb.records import PropertyInfo
from factmill.linking.resolve import Query, resolver
from factmill.matching import scales
from factmill.model import values
from factmill.model.claim import Claim
from factmill.model.iri import is_iri
from factmill.model.values import Notation, Number, Resource, Term, Text, Value
from factmill.model.vocab import DBO, XSD_STRING

_ILL_TYPED = 0.5
"""The most confidence left to a value that is no number or date where the KB has those."""


class Conformer:
    """Rewrites claims in place. What cannot take the KB's form stays as it is."""

    def __init__(self, kb: KnowledgeBase, properties: Mapping[str, PropertyInfo]) -> None:
        self._kb, self._properties = kb, properties

    def conform(self, claim: Claim, known: Known | None, notation: Notation, reading: GroupNotation) -> None:
        info = self._properties[claim.predicate]
        if info.takes_entities:
            term = self._entity(claim, known)
        elif values.kind_of(info.datatype):
            term = _literal(claim, info, notation, reading)
            claim.confidence = claim.confidence if term else min(claim.confidence, _ILL_TYPED)
        elif info.datatype == XSD_STRING and values.kind_of(claim.datatype) and not claim.unit:
            term = Term(claim.object, XSD_STRING)
        else:
            return
        if term:
            claim.found = claim.found or (claim.object if term.object != claim.object else "")
            claim.object, claim.datatype, claim.language, claim.unit, claim.precision = term

    def _entity(self, claim: Claim, known: Known | None) -> Term | None:
        if not claim.datatype:
            return Term(claim.object)
        if known and isinstance(own := known.match(Text(claim.object)), Resource):
            return Term(own.iri)
        if claim.object.startswith(("http://", "https://")) and is_iri(claim.object):
            return Term(claim.object)
        (linked,) = resolver(self._kb).resolve(
            [Query(claim.object, neighbours=[claim.subject])], property=claim.predicate
        )
        if linked:
            claim.confidence *= linked.score
        return Term(linked.iri) if linked else None


def typed_value(claim: Claim, info: PropertyInfo, notation: Notation) -> Value | None:
    value = values.value_of(claim)
    if isinstance(value, Text):
        return values.parse_with(value.text, notation, values.kind_of(info.datatype), claim.unit)
    return value


def _literal(claim: Claim, info: PropertyInfo, notation: Notation, reading: GroupNotation) -> Term | None:
    day_first = notation.day_first if reading.day_first is None else reading.day_first
    notation = notation._replace(decimal=reading.decimal or notation.decimal, day_first=day_first)
    value, unit = typed_value(claim, info, notation), scales.unit_of(info)
    if isinstance(value, Number):
        # DBpedia's bare numbers are in base units. Of another KB's, only its own facts can tell.
        if value.unit and not unit and not reading.factor and not info.iri.startswith(DBO):
            return values.write(value)
        if values.is_currency(value.unit) and unit and not values.convert(value, unit):
            return values.write(value)
        value = scales.scaled(value, unit, reading.factor or 1.0)
    if value is None:
        return None
    term = scales.as_property(value, info)
    if (
        term
        and not isinstance(value, Number)
        and (term.object, term.datatype) == (claim.object, claim.datatype)
    ):
        return term._replace(precision=claim.precision)
    return term or (values.write(value) if isinstance(value, Number) else None)
