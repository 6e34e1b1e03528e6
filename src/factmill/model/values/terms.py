"""Values to and from the object of a claim."""

import re
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple, Protocol

from factmill.model import vocab
from factmill.model.values.dates import parse_iso, parse_time
from factmill.model.values.notation import MAX_LENGTH
from factmill.model.values.numbers import parse_duration
from factmill.model.values.points import parse_point
from factmill.model.values.types import Boolean, Date, Number, Point, Range, Resource, Text, Time, Value
from factmill.model.values.units import DBPEDIA_DATATYPE, SECOND, UNITS, convert, known_unit
from factmill.model.vocab import GEO, XSD

WKT = GEO + "wktLiteral"

_NUMERAL = re.compile(r"[+\-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+\-]?\d{1,3})?", re.A)
_ANY = Decimal("Infinity")
_INTEGERS: dict[str, tuple[Decimal | int, Decimal | int]] = {
    XSD + "integer": (-_ANY, _ANY),
    XSD + "nonNegativeInteger": (0, _ANY),
    XSD + "positiveInteger": (1, _ANY),
    XSD + "nonPositiveInteger": (-_ANY, 0),
    XSD + "negativeInteger": (-_ANY, -1),
}
for _name, _bits in (("Byte", 8), ("Short", 16), ("Int", 32), ("Long", 64)):
    _INTEGERS[XSD + _name.lower()] = (-(1 << _bits - 1), (1 << _bits - 1) - 1)
    _INTEGERS[XSD + "unsigned" + _name] = (0, (1 << _bits) - 1)
_DATE_TYPES = {9: vocab.XSD_YEAR, 10: vocab.XSD_YEAR_MONTH, 11: vocab.XSD_DATE, 14: vocab.XSD_DATE_TIME}
_PRECISIONS = {datatype: precision for precision, datatype in _DATE_TYPES.items()}
_KINDS = {
    **dict.fromkeys([*_INTEGERS, vocab.XSD_DECIMAL, vocab.XSD_DOUBLE, XSD + "float"], "number"),
    **dict.fromkeys([*_PRECISIONS, XSD + "dateTimeStamp"], "date"),
    **dict.fromkeys([XSD + "duration", XSD + "dayTimeDuration"], "duration"),
    vocab.XSD_TIME: "time",
    vocab.XSD_BOOLEAN: "boolean",
    WKT: "point",
}
_INTEGER = re.compile(r"[+\-]?\d+", re.A)
_YEAR, _MONTH, _DAY = r"-?\d{4,12}", r"-(?:0[1-9]|1[0-2])", r"-(?:0[1-9]|[12]\d|3[01])"
_CLOCK, _ZONE = r"\d\d:\d\d:\d\d(?:\.\d+)?", r"(?:Z|[+\-]\d\d:\d\d)?"
_FORMS = {
    datatype: re.compile(form, re.A)
    for datatype, form in {
        vocab.XSD_YEAR: _YEAR + _ZONE,
        vocab.XSD_YEAR_MONTH: _YEAR + _MONTH + _ZONE,
        vocab.XSD_DATE: _YEAR + _MONTH + _DAY + _ZONE,
        vocab.XSD_DATE_TIME: f"{_YEAR}{_MONTH}{_DAY}T{_CLOCK}{_ZONE}",
        vocab.XSD_TIME: _CLOCK + _ZONE,
        vocab.XSD_DECIMAL: r"[+\-]?(?:\d+\.?\d*|\.\d+)",
        vocab.XSD_BOOLEAN: "true|false|0|1",
        **dict.fromkeys((vocab.XSD_DOUBLE, XSD + "float"), rf"{_NUMERAL.pattern}|[+\-]?INF|NaN"),
    }.items()
}
_STRINGS = (vocab.XSD_STRING, vocab.RDF_LANG_STRING)


class Term(NamedTuple):
    """The fields of a claim that hold its object."""

    object: str
    datatype: str = ""
    language: str = ""
    unit: str = ""
    precision: int | None = None


class HasObject(Protocol):
    """A claim or a fact."""

    object: str
    datatype: str
    language: str
    unit: str
    precision: int | None


def kind_of(datatype: str) -> str:
    """The `kind` to parse for a datatype; "" for strings, entities and unknown datatypes."""
    return _KINDS.get(datatype) or ("number" if datatype in UNITS else "")


def value_of(claim: HasObject) -> Value:
    return read(claim.object, claim.datatype, claim.language, claim.unit, claim.precision)


@lru_cache(maxsize=1 << 15)
def read(
    lexical: str, datatype: str, language: str = "", unit: str = "", precision: int | None = None
) -> Value:
    """The value of an RDF term. An empty datatype means an IRI; an ill-formed literal is `Text`."""
    if not datatype:
        return Resource(lexical)
    if datatype in _STRINGS:
        return Text(lexical, language)
    value = _read_typed(lexical.strip(), datatype, unit, precision) if len(lexical) <= MAX_LENGTH else None
    return value or Text(lexical, "", datatype)


def _read_typed(text: str, datatype: str, unit: str, precision: int | None) -> Value | None:
    kind = kind_of(datatype)
    own_unit = datatype in UNITS or datatype.startswith(DBPEDIA_DATATYPE)
    if kind == "number" or own_unit:
        return (
            Number(Decimal(text), known_unit(datatype if own_unit else unit))
            if _NUMERAL.fullmatch(text)
            else None
        )
    match kind:
        case "date":
            date = parse_iso(text)
            return date and _truncated(
                date, min(_PRECISIONS.get(datatype, 14), 14 if precision is None else precision)
            )
        case "time":
            return parse_time(text)
        case "duration":
            return parse_duration(text)
        case "point":
            return parse_point(text)
        case "boolean" if text in ("true", "false", "1", "0"):
            return Boolean(text in ("true", "1"))
    return None


def well_formed(lexical: str, datatype: str) -> tuple[str, str]:
    """A literal as it is if XSD allows it. Else it is mended where its meaning is plain, or made a string."""
    if not datatype.startswith(XSD) or datatype not in _KINDS or _is_allowed(lexical, datatype):
        return lexical, datatype
    value = read(lexical, datatype)
    term = None if isinstance(value, Text) else write(value, datatype) or write(value)
    return (term.object, term.datatype) if term else (lexical, vocab.XSD_STRING)


def _is_allowed(lexical: str, datatype: str) -> bool:
    if datatype in _INTEGERS:
        low, high = _INTEGERS[datatype]
        return _INTEGER.fullmatch(lexical) is not None and low <= Decimal(lexical) <= high
    if form := _FORMS.get(datatype):
        return form.fullmatch(lexical) is not None and (
            kind_of(datatype) != "date" or bool(parse_iso(lexical))
        )
    return True


def _truncated(date: Date, precision: int) -> Date:
    if precision > 11:
        return date
    return Date(date.year, date.month if precision > 9 else None, date.day if precision > 10 else None)


def write(value: Value, datatype: str = "", unit: str = "") -> Term | None:
    """A value as a claim's object, in the given datatype and unit if any. None if it does not fit them.

    A date never gains precision: a year asked for as `xsd:date` is written as `xsd:gYear`.
    """
    kind = kind_of(datatype)
    if kind == "date" and isinstance(value, Number):
        as_date = as_year(value)
        return write(as_date, datatype) if as_date else None
    match value:
        case Number() if not datatype or kind in ("number", "duration"):
            return _write_number(value, datatype, unit)
        case Date() if not datatype or kind == "date":
            date = _truncated(value, _PRECISIONS.get(datatype, 14))
            return Term(iso_date(date), _DATE_TYPES[date.precision])
        case Date(year, None) if kind == "number":
            return _write_number(Number(Decimal(year)), datatype, "")
        case Time(seconds, offset) if not datatype or kind == "time":
            return Term(_clock(seconds, offset), vocab.XSD_TIME)
        case Point(latitude, longitude) if not datatype or kind == "point":
            return Term(f"Point({plain(Decimal(str(longitude)))} {plain(Decimal(str(latitude)))})", WKT)
        case Boolean(truth) if not datatype or kind == "boolean":
            return Term("true" if truth else "false", vocab.XSD_BOOLEAN)
        case Range(low, high) if datatype in ("", vocab.XSD_STRING):
            ends = [
                iso_date(end) if isinstance(end, Date) else plain(end.amount) if end else ".."
                for end in (low, high)
            ]
            return Term("/".join(ends), vocab.XSD_STRING, unit=low.unit if isinstance(low, Number) else "")
        case Text(text, language, own) if not kind:
            tagged = language and datatype in ("", vocab.RDF_LANG_STRING)
            if tagged:
                return Term(text, vocab.RDF_LANG_STRING, language)
            return Term(
                text, vocab.XSD_STRING if datatype in _STRINGS else datatype or own or vocab.XSD_STRING
            )
        case Resource(iri) if not datatype:
            return Term(iri)
    return None


def as_year(number: Number) -> Date | None:
    """A bare whole number as a year, if it could be one."""
    whole = not number.unit and 0 < number.amount < 3000 and number.amount == int(number.amount)
    return Date(int(number.amount)) if whole else None


def plain(amount: Decimal) -> str:
    """Digits with no exponent and no trailing zeros."""
    text = f"{amount:f}" if amount else "0"
    return text.rstrip("0").rstrip(".") if "." in text else text


def _write_number(value: Number, datatype: str, unit: str) -> Term | None:
    duration = kind_of(datatype) == "duration"
    target = SECOND if duration else datatype if datatype in UNITS else unit
    number = convert(value, target) if target else value
    if number is None:
        return None
    text = plain(number.amount)
    if duration:
        return Term(f"{'-' * text.startswith('-')}PT{text.lstrip('-')}S", datatype) if value.unit else None
    if datatype in _INTEGERS:
        low, high = _INTEGERS[datatype]
        if "." in text or not low <= number.amount <= high:
            return None
    datatype = datatype or (vocab.XSD_DECIMAL if "." in text else vocab.XSD_INTEGER)
    return Term(text, datatype, unit="" if datatype in UNITS else number.unit)


def iso_date(date: Date) -> str:
    parts = [f"{'-' * (date.year < 0)}{abs(date.year):04}", *(f"{n:02}" for n in (date.month, date.day) if n)]
    return "-".join(parts) + ("" if date.seconds is None else "T" + _clock(date.seconds, date.offset))


def _clock(seconds: float, offset: int | None) -> str:
    minutes, micros = divmod(int(seconds * 1e6 + 0.5), 60_000_000)
    text = f"{minutes // 60:02}:{minutes % 60:02}:{micros / 1e6:09.6f}".rstrip("0").rstrip(".")
    if not offset:
        return text if offset is None else text + "Z"
    return f"{text}{'-' if offset < 0 else '+'}{abs(offset) // 60:02}:{abs(offset) % 60:02}"
