"""Facts as RDF in which every plain triple is true by itself.

A property has one unit, which is stated once. A value that has been replaced, has ended or cannot be given in
that unit is no plain triple. It is an `rdf:Statement`, as is every fact that has a time.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache

from msgspec import structs

from factmill.model.claim import CONFLICT, KNOWN, NEW, Claim, Evidence, Fact, fact_id
from factmill.model.iri import mint
from factmill.model.period import has_ended, is_later, is_marked, is_scope, period, precision
from factmill.model.vocab import (
    FM,
    RDF,
    RDF_TYPE,
    SCHEMA,
    WIKIBASE,
    XSD_DATE,
    XSD_DECIMAL,
    XSD_INTEGER,
    XSD_STRING,
    XSD_YEAR,
    XSD_YEAR_MONTH,
)
from factmill.store.rdf_out import Quad

UNIT = SCHEMA + "unitCode"
TIMES = (SCHEMA + "observationDate", SCHEMA + "validFrom", SCHEMA + "validThrough")
"""For the fields of a `Period`."""
DATE_PRECISION = WIKIBASE + "timePrecision"
STATUS = FM + "status"

_YEAR = 9
_DATE_TYPES = {9: XSD_YEAR, 10: XSD_YEAR_MONTH, 11: XSD_DATE}

Slot = tuple[str, str, str]


def slot(fact: Fact) -> Slot:
    return fact.subject, fact.predicate, fact.language


@lru_cache(maxsize=1024)
def is_number(datatype: str) -> bool:
    # The value parsers take long to load, and commands that only write claims need none of them.
    from factmill.model.values import kind_of

    return kind_of(datatype) == "number"


def replaced(facts: Iterable[Fact]) -> set[str]:
    """The ids of those that a later one replaces. Numbers at different times always succeed one another."""
    series: dict[Slot, list[Fact]] = defaultdict(list)
    for fact in facts:
        if (fact.single or is_number(fact.datatype)) and is_scope(fact.scope):
            series[slot(fact)].append(fact)
    ids = set()
    for members in series.values():
        scopes = {fact.scope for fact in members}
        old = {s for s in scopes if any(_replaces(other, s) for other in scopes) or (s and "" in scopes)}
        ids |= {fact.id for fact in members if fact.scope in old}
    return ids


def _replaces(one: str, other: str) -> bool:
    """A later time replaces an earlier one, and a day the month or the year that it lies in."""
    return is_later(one, other) or (bool(period(one).point) and one.startswith(other + "-") and bool(other))


def is_past(fact: Fact) -> bool:
    """It has ended or not begun, or the knowledge base has a later value. A row records its own time."""
    if not fact.scope or fact.node or not is_scope(fact.scope):
        return False
    outdated = fact.status == NEW and bool(fact.kb_values) and (fact.single or is_number(fact.datatype))
    return outdated or has_ended(fact.scope)


def usual_units(counts: Mapping[tuple[str, str], int], preferred: Mapping[str, str]) -> dict[str, str]:
    """For each property whose numbers have any unit, the preferred or else the commonest (maybe none)."""
    used: dict[str, Counter[str]] = defaultdict(Counter)
    for (predicate, unit), count in sorted(counts.items(), reverse=True):
        used[predicate][unit] += count
    return {
        predicate: preferred.get(predicate) or units.most_common(1)[0][0]
        for predicate, units in used.items()
        if any(units) or preferred.get(predicate)
    }


def in_unit(fact: Fact, unit: str) -> Fact | None:
    """None if it cannot be converted, or if only one of the two has a unit."""
    if fact.unit == unit:
        return fact
    from factmill.model import values

    value = values.value_of(fact)
    if not isinstance(value, values.Number):
        return None if fact.unit else fact
    if not fact.unit:
        # Its datatype may be its unit.
        return fact if value.unit else None
    number = values.convert(value, unit) if unit else None
    term = number and (values.write(number, fact.datatype) or values.write(number, XSD_DECIMAL))
    return structs.replace(fact, object=term.object, datatype=term.datatype, unit=unit) if term else None


def plain_form(fact: Fact, units: Mapping[str, str], *, current: bool) -> Fact | None:
    """The fact as its plain triple has it, or None if no triple can say it truly."""
    if not current or _is_vague(fact):
        return None
    return in_unit(fact, units[fact.predicate]) if fact.predicate in units else fact


def fact_triples(
    fact: Fact, plain: Fact | None, base: str, graph: str, *, status: bool = False
) -> Iterator[Quad]:
    """With `status`, it is always described, along with the knowledge base's values."""
    if plain and not (status and fact.status == CONFLICT):
        yield Quad(fact.subject, fact.predicate, plain.object, plain.datatype, fact.language, graph)
        if plain.unit:
            yield Quad(fact.predicate, UNIT, plain.unit, graph=graph)
    if fact.scope or not plain or status:
        node = mint(base, "fact", fact.id)
        yield from described(node, plain or fact, graph)
        if status:
            yield Quad(node, STATUS, fact.status, XSD_STRING, graph=graph)
            for known in (_known(fact, value) for value in fact.kb_values):
                other = mint(base, "fact", known.id)
                yield Quad(node, FM + "knownValue", other, graph=graph)
                yield Quad(other, STATUS, KNOWN, XSD_STRING, graph=graph)
                yield from described(other, known, graph)


def claim_triples(claims: Iterable[Claim], base: str) -> Iterator[Claim | Quad]:
    """Each as its source has it, and described if it has a time or a unit."""
    for claim in claims:
        yield claim
        if claim.unit or (claim.scope and not claim.node):
            yield from described(mint(base, "fact", fact_id(claim)), claim, claim.graph)


def _is_vague(fact: Fact | Claim) -> bool:
    """A century or a decade would read as one year of it."""
    return fact.precision is not None and fact.precision < _YEAR


def _known(fact: Fact, value: Evidence) -> Fact:
    said = (value.object, value.datatype, value.language)
    return Fact(
        fact.subject, fact.predicate, *said, unit=value.unit, precision=value.precision, scope=value.scope
    )


def described(node: str, fact: Fact | Claim, graph: str) -> Iterator[Quad]:
    yield Quad(node, RDF_TYPE, RDF + "Statement", graph=graph)
    yield Quad(node, RDF + "subject", fact.subject, graph=graph)
    yield Quad(node, RDF + "predicate", fact.predicate, graph=graph)
    yield Quad(node, RDF + "object", fact.object, fact.datatype, fact.language, graph)
    if fact.unit:
        yield Quad(node, UNIT, fact.unit, graph=graph)
    if _is_vague(fact):
        yield Quad(node, DATE_PRECISION, str(fact.precision), XSD_INTEGER, graph=graph)
    if is_marked(fact.scope) or not is_scope(fact.scope):
        yield Quad(node, FM + "scope", fact.scope, XSD_STRING, graph=graph)
    if not is_scope(fact.scope):
        # Format 1 took any text as a scope.
        return
    for predicate, time in zip(TIMES, period(fact.scope), strict=True):
        if time:
            yield Quad(node, predicate, time, _DATE_TYPES[precision(time)], graph=graph)
