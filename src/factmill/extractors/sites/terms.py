"""A cleaned value as an RDF term, and whether the knowledge base's constraints allow it."""

from typing import NamedTuple

from msgspec.structs import replace

from factmill.extractors.sites.wrapper import ENTITY, Rule
from factmill.kb.interface import KnowledgeBase
from factmill.kb.known import known_facts
from factmill.kb.records import PropertyInfo
from factmill.linking.resolve import Query, resolver
from factmill.model import values, vocab
from factmill.model.claim import Claim
from factmill.model.document import Document
from factmill.model.iri import compact, expand, is_iri
from factmill.model.values import Term


class Typed(NamedTuple):
    term: Term
    flag: str = ""
    """How the value is outside its property's range."""
    score: float = 1.0
    """How surely a name means the entity."""


def typed(
    rule: Rule, name: Query, document: Document, kb: KnowledgeBase | None, info: PropertyInfo | None
) -> Typed:
    """What cannot be linked or parsed stays text."""
    text, lang = name.text, document.lang
    plain = Term(text, vocab.XSD_STRING)
    if info and info.inverse_functional and info.takes_entities and is_iri(text):
        return Typed(Term(text))
    if rule.datatype == ENTITY or (info and info.takes_entities):
        return _entity(kb, name, info) if kb else Typed(plain)
    datatype = expand(rule.datatype) if rule.datatype else info.datatype if info else vocab.XSD_STRING
    if datatype == vocab.RDF_LANG_STRING:
        language = lang.partition("-")[0] or (info.language if info else "")
        return Typed(Term(text, datatype, language) if language else plain)
    if not (kind := values.kind_of(datatype)):
        return Typed(Term(text, datatype))
    unit = expand(rule.unit) if rule.unit else ""
    column = values.column_type([text], lang=lang, kind=kind, unit=unit, url=document.url)
    value = replace(column, notation=_notation(rule, column.notation), scale=rule.scale).read(text)
    if value and (term := values.write(value, datatype, unit) or values.write(value)):
        return Typed(term)
    return Typed(plain, f"it is outside the property's range, {compact(datatype)}" if info else "")


def _notation(rule: Rule, notation: values.Notation) -> values.Notation:
    day_first = notation.day_first if rule.day_first is None else rule.day_first
    return notation._replace(decimal=rule.decimal or notation.decimal, day_first=day_first)


def _entity(kb: KnowledgeBase, name: Query, info: PropertyInfo | None) -> Typed:
    """A name stays text unless it surely means one entity."""
    plain, names = Term(name.text, vocab.XSD_STRING), resolver(kb)
    if found := names.resolve([name], property=info.iri if info else "")[0]:
        return Typed(Term(found.iri), score=found.score)
    declared = [iri for iri in info.range if iri != vocab.OWL + "Thing"] if info else []
    if declared and not names.candidates([name], classes=declared)[0] and names.resolve([name])[0]:
        return Typed(plain, f"it names an entity outside the property's range, {compact(declared[0])}")
    return Typed(plain)


def second_value(kb: KnowledgeBase, claim: Claim, count: int) -> str:
    """How a claim, one of so many on its page, would give a functional property a second value."""
    if count > 1:
        return f"the property is functional, and the page gives {count} values"
    known = known_facts(kb, [claim.subject]).get(claim.subject, {}).get(claim.predicate)
    if known and not known.match(values.value_of(claim), values.CLOSE):
        return "the property is functional, and the knowledge base has another value"
    return ""
