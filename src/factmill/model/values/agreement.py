"""Whether a source's value agrees with another, under the named tolerances that every part shares."""

import re
from decimal import Decimal

from factmill.model.values.compare import EXACT, Tolerance, same
from factmill.model.values.keys import same_name
from factmill.model.values.terms import read
from factmill.model.values.types import Number, Point, Text, Value
from factmill.model.values.units import convert
from factmill.model.vocab import XSD_DATE_TIME, XSD_DOUBLE, XSD_TIME

NEAR = Tolerance(relative=0.005)
"""Two readings of one measurement. In fusion, such values support each other."""
CLOSE = Tolerance(relative=0.02)
"""Close enough to say that a text on a page shows a known value."""
ROUGH = Tolerance(relative=0.05, seconds=600)
"""Close enough not to count against a source, since sources round and update their figures."""

_SAME_TOWN = Tolerance(absolute=0.05)
"""For coordinates, which are no nearer for lying far from the equator: about five kilometres."""
_COORDINATE = re.compile(r"(?i)(?:\b|_)(?:lat|long?|lng)$|latitude|longitude")
_DATED = re.compile(r"(?i:year|founded|established|opened|built|born|died|released?)|[dD]ate(?![a-z])")
_COARSEST = Decimal("0.05")
"""No rounding moves a value by a greater share: 1 is not taken for 1.4."""
_EXACT_COUNTS = 1000
"""A whole number below this with no unit is counted: 120 seats are no rounding of 124."""


def agree(value: Value, reference: Value, tolerance: Tolerance = EXACT, about: str = "") -> bool:
    """Whether two sources say the same: `same` within the tolerance, or another rounding or spelling.

    Dates agree as far as both go. Years get no tolerance, and coordinates get a distance in place of a
    share. `about` is the property's IRI or label, which tells those from other numbers.
    """
    if isinstance(value, Text) and isinstance(reference, Text):
        tags = {value.language, reference.language} - {""}
        return len(tags) < 2 and same_name(value.text, reference.text)
    value, reference = spelled(value), spelled(reference)
    if _are_years(value, reference, about):
        return value == reference
    if tolerance.relative and (isinstance(value, Point) or _COORDINATE.search(about)):
        tolerance = _SAME_TOWN
    return same(value, reference, tolerance) or is_rounding(value, reference, about)


def spelled(value: Value) -> Value:
    """The number, date or time that a text spells in XSD's way, or else the value as it is."""
    if isinstance(value, Text) and value.text.rstrip()[-1:] in "0123456789.Z":
        for datatype in (XSD_DOUBLE, XSD_DATE_TIME, XSD_TIME):
            if not isinstance(typed := read(value.text, datatype), Text):
                return typed
    return value


def is_rounding(one: Value, other: Value, about: str = "") -> bool:
    """Whether one is the other with fewer digits: 8.3 million and 8,336,817, or 412 m and 1,352 ft.

    Equal values count too, and so do a date and a coarser one that holds it.
    """
    if isinstance(one, Number) and isinstance(other, Number):
        if _are_years(one, other, about):
            return one == other
        return _rounds(one, other) or _rounds(other, one)
    if isinstance(one, Point) and isinstance(other, Point):
        pairs = ((one.latitude, other.latitude), (one.longitude, other.longitude))
        near = same(one, other, _SAME_TOWN)
        return same(one, other) or (near and all(is_rounding(_degrees(a), _degrees(b)) for a, b in pairs))
    return same(one, other)


def _degrees(angle: float) -> Number:
    return Number(Decimal(str(angle)))


def _rounds(rough: Number, fine: Number) -> bool:
    converted = convert(fine, rough.unit) if rough.unit else fine
    if converted is None:
        return False
    apart = abs(rough.amount - converted.amount)
    # Zeros at the end may be filling, but two digits are always meant: 10,000 stands for 9,500 to 10,500.
    last_digit = min(int(rough.amount.normalize().as_tuple().exponent), max(rough.amount.adjusted() - 1, 0))
    if not rough.unit and not fine.unit and abs(rough.amount) < _EXACT_COUNTS:
        last_digit = min(last_digit, 0)
    return 2 * apart <= Decimal(1).scaleb(last_digit) and apart <= _COARSEST * abs(converted.amount)


def _are_years(one: Value, other: Value, about: str) -> bool:
    """With nothing known of the property, whole numbers from 1000 to 2100 are taken for years."""
    return _is_year(one) and _is_year(other) and (not about or _DATED.search(about) is not None)


def _is_year(value: Value) -> bool:
    return (
        isinstance(value, Number) and not value.unit and 1000 <= value.amount <= 2100 and not value.amount % 1
    )
