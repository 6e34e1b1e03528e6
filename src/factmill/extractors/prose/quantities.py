"""A sentence's dates and numbers in the datatypes and units of the knowledge base."""

import math
from collections import Counter
from collections.abc import Iterable
from decimal import Context, Decimal
from functools import cache

from factmill.extractors.prose.learned import LearnedProperty
from factmill.extractors.prose.sentence import DATE, NUMBER, End
from factmill.extractors.prose.things import value_kind
from factmill.extractors.prose.vocabulary import ANY_QUANTITY
from factmill.kb.known import Known
from factmill.model import values
from factmill.model.values import Date, Number, Term, Value
from factmill.model.values.units import UNITS

_LEAST_DIGITS = 4
_SLACK = Decimal("0.02")


def as_value(end: End, wanted: LearnedProperty) -> Value | None:
    """An end that is a date or a number, as the KB would hold it."""
    value = values.read(end.thing, end.datatype, unit=end.unit)
    if isinstance(value, Date) and values.kind_of(wanted.datatype) == "number":
        return Number(Decimal(value.year))
    if isinstance(value, Number) and (unit := wanted.unit or wanted.measured_in):
        converted = values.convert(value, unit)
        if converted is None or converted.amount == value.amount:
            return converted and Number(converted.amount, wanted.unit)
        # A conversion must not make up precision: 37.6 square miles are not 97,383,552.9486 m².
        digits = max(len(value.amount.normalize().as_tuple().digits) + 1, _LEAST_DIGITS)
        return Number(Context(prec=digits).normalize(converted.amount), wanted.unit)
    return value


def as_term(end: End, wanted: LearnedProperty) -> Term | None:
    if not wanted.datatype:
        return Term(end.thing)
    value = as_value(end, wanted)
    return None if value is None else values.write(value, wanted.datatype, wanted.unit)


def distance(end: End, known: Known, wanted: LearnedProperty) -> float:
    """Infinite if an object is not among the KB's values. Else 0, or by what share a number is off."""
    if not wanted.datatype:
        return 0.0 if end.thing in known.entities else math.inf
    value = as_value(end, wanted) if end.kind in wanted.objects else None
    same = None if value is None else known.match(value, values.CLOSE)
    if not isinstance(value, Number) or not isinstance(same, Number):
        return math.inf if same is None else 0.0
    ours, theirs = (
        float(values.in_base_unit(one)[0]) if value.unit and same.unit else float(one.amount)
        for one in (value, same)
    )
    # Any recent year is close to a count of 2,000.
    return (
        0.0
        if ours == theirs
        else math.inf
        if end.kind == DATE
        else abs(ours - theirs) / max(abs(ours), abs(theirs))
    )


def settle_unit(wanted: LearnedProperty, judged: Iterable[tuple[End, Known]]) -> None:
    """If the KB's numbers are bare, find out from the sentences what they measure."""
    if ANY_QUANTITY in wanted.objects:
        wanted.measured_in = _unstated_unit(
            (end, value.amount)
            for end, known in judged
            if end.way == "value" and end.kind != DATE
            for value in known.values
            if isinstance(value, Number)
        )
        # A bare number may be a year, and a count such as 1523 looks like one.
        wanted.objects = [value_kind(wanted.measured_in)] if wanted.measured_in else [NUMBER, DATE]


def _unstated_unit(pairs: Iterable[tuple[End, Decimal]]) -> str:
    """The unit in which the numbers of sentences most often equal the KB's bare ones, or "" for none."""
    votes: Counter[str] = Counter()
    for end, known in pairs:
        if not end.unit:
            votes[""] += Decimal(end.thing) == known
        for unit in _units_like(end.unit):
            converted = values.convert(Number(Decimal(end.thing), end.unit), unit)
            votes[unit] += converted is not None and abs(converted.amount - known) <= _SLACK * abs(known)
    return max(votes, key=votes.__getitem__) if votes.total() else ""


@cache
def _units_like(unit: str) -> list[str]:
    dimension = values.dimension_of(unit)
    return sorted({other.iri for other in UNITS.values() if other.dimension == dimension})
